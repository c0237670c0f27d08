## Messages in plain words

standing-classifying = 💭 One moment…
ask-intent = What shall I do with that?
button-intent-text = { $scope ->
        [reply] ✍️ Go on from these words
        [next-part] ✍️ Go on from these words
        [replacement] ✏️ Put it in place of the part
       *[other] ✍️ Take it as a new opening
    }
button-intent-phrases = { $scope ->
        [reply] 🧩 Weave these phrases into the next part
        [next-part] 🧩 Weave these phrases into the next part
       *[other] 🧩 Write a story with these phrases
    }
button-intent-order = 🆕 Write a new story like that
button-intent-sequel = 👥 New story, same characters
button-intent-revise = 💡 Rewrite with this wish
button-intent-continue = ➡️ Write the next part that way
button-intent-finish = 🏁 Write the ending that way
button-intent-again = 🔄 Write another version
button-intent-undo = ↩️ Drop the last part
button-intent-rename = 🔤 Change a name
button-intent-title = 🏷 Set the title
button-intent-notes = 📝 Show the notes
button-intent-exercise = 🎓 Make an exercise
button-intent-export = 📄 Send the story as a file
button-intent-help = 💬 Nothing, I'm just talking
button-intent-decline = ❓ It's a question or another task
intent-help = I'm glad to help! I write stories, go on with them, change them and make exercises of them. /help explains how, /stories has your stories, and /settings sets their style and length.
intent-declined = I can't do that: I don't answer questions, explain or translate words, or make pictures or sound. What I can do is write a story on any subject, or show your words in use: <code>| old fence; first snow</code>
intent-declined-with-story = I can't do that: I don't answer questions, explain or translate words, or make pictures or sound. Your story is unchanged. I can rewrite it in easier words if you send <i>simpler</i>, make an exercise of it, or send it as a file.
intent-glossary = Your list says: { $entries }

## Notes, title, names and single sentences

button-story-sentences = 🖊 Edit a sentence
button-story-rename = 🔤 Change a name
button-story-title = 🏷 Title
button-story-notes = 📝 Notes
button-story-sequel = 👥 New story, same characters
button-resentence = 🔄 Reword it for me
story-title = <b>{ $title }</b>
ask-answer-private = To leave it as it is, send /cancel.
ask-answer-group = Answer in reply to this message.
button-edit-notes = ✏️ Edit the notes
story-notes =
    📝 I keep these notes in mind for the next parts, and for new stories with the same characters:

    { $notes }
ask-notes = Send the new notes in full: who, where, and what is known.
ask-title = What shall the story be called?
ask-name = Send the present name and the new one, like this: { $example }
example-old-name = Tom
example-new-name = Alex
ask-sentence-number = Which sentence shall I change? The others stay.
ask-sentence-text =
    Send the sentence that should stand in place of this one:
    { $sentence }
notes-saved = 📝 Saved. I'll keep that in mind from now on.
title-saved = 🏷 The story is now called <b>{ $title }</b>.
title-too-long = That title has { $length } characters, and I can take { $limit }. Please shorten it.
name-changed = 🔤 { $old } is now { $new } throughout the story. I changed no other words, such as “he” or “she”.
