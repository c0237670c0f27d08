command-stories = Your stories: reopen or delete
command-undo = Drop the story's last part
command-export = The whole story as a file

## Story part message and keyboard

part-heading = <i>Part { $number }</i>
story-finished = 🏁 The end. /export sends the whole story.
story-finished-titled = 🏁 The end of <b>{ $title }</b>. /export sends the whole story.
button-story-continue = ➡️ Continue
button-story-finish = 🏁 Finish
button-story-more = ⋯ More
button-story-less = ‹ Fewer buttons
button-story-replace = ✏️ Replace with my text
button-story-rewrite = ✂️ Rewrite from…
button-story-exercise = 🎓 Exercise
button-story-export = 📄 Export
button-earlier-try = ◀️ Try { $number } of { $count }
button-later-try = Try { $number } of { $count } ▶️
button-earlier-part = ⬆️ Part { $number }
button-later-part = ⬇️ Part { $number }

## Continuation

ask-next-private =
    What comes next? Send a sentence of your own, some phrases, or both:
    <code>Then the door opened. | old fence; first snow</code>
ask-next-group =
    What comes next? Reply to this message with a sentence of your own, some phrases, or both:
    <code>Then the door opened. | old fence; first snow</code>
button-go-on = ➡️ Just go on
offer-parts = That's { $phrases } phrases, and one part holds up to { $limit }. Shall I write a story in { $parts } parts?
button-in-parts = ✅ Write it in { $parts } parts
button-the-rest = ⏩ Write the remaining parts

## Editing

ask-own-text = Send the text that should stand in place of this part. The present one stays among its tries.
ask-own-text-group = Reply to this message with the text that should stand in place of this part. The present one stays among its tries.
own-text-empty = I see no text there.
ask-sentence = From which sentence on shall I rewrite? Everything before it stays.
no-such-sentence = Send a number from 1 to { $count }.
undone = ↩️ I dropped part { $number }. The story now ends here:
button-restore = ↪️ Bring it back
parts-restored = ↪️ I brought back that part with those before it: { $count } in all.
part-not-dropped = That part is already back in the story, or is no longer kept. /stories opens the story as it stands.
try-too-long = <i>This try would take the story past { $limit } characters, so the story keeps the earlier one.</i>
undo-only-part = “{ $opening }” has only one part, so dropping it would delete the story.

## Story action errors

story-gone = That story is no longer kept. To start a new one, send your request as a separate message.
part-gone = That text is no longer in the story. /stories opens the story as it stands.
part-borrowed = Someone else wrote this part, so it stays as it is. You can go on from it.
story-busy = I'm still writing this story. Wait until I'm done, or stop me with /cancel.
story-too-long = A story holds up to { $limit } characters, and this would go past that. You can shorten it, finish it, or start a new one.
too-many-stories = You have { $limit } stories, which is as many as I keep. Delete some in /stories, and send this again.
not-your-story = Only its owner changes this story. To go on with a copy of your own, reply to it like this: <code>| old fence; first snow</code>
not-your-question = That question is for the person who asked. Send /write to get a story of your own.
not-your-list = This list is someone else's. Send /stories to get your own.
no-stories = You have no stories here yet. /help shows how to ask for one.
no-exercise = This story has none of your phrases in it, so there is nothing to leave out.

## /stories

list-heading = 📚 <b>Your stories</b>: { $count }
list-line = { $number }. { $opening }{ $parts ->
        [1] { "" }
       *[other] { " " }({ $parts } parts)
    }
list-line-group = { list-line } — from a group
list-note = I keep up to { $limit } stories, { $days ->
        [0] until you delete them
        [one] each for a day after you last use it
       *[other] each for { $days } days after you last use it
    }.
button-newer = ‹ Newer
button-older = Older ›
confirm-delete = Delete “{ $opening }” for good?
confirm-prune = Delete for good the { $count } stories that you have not touched for longest?
confirm-as-channel = I can't tell who presses a channel's buttons. To confirm, reply to this message as the channel with the word <code>delete</code>.
spellings-delete = delete, yes
button-prune = 🗑 Delete the { $count } oldest
button-delete = 🗑 Delete
button-keep = Keep
deleted = Deleted.
pruned = Deleted. There is room for new stories now.
copied-from-group = This is your own copy. The story in the group stays as it is.
recap-cut = <i>The beginning is left out here. /export sends it all.</i>

## Exercise and /export

exercise-heading = Exercise
exercise-task = Fill each gap with a phrase from the word bank, in the form that the sentence needs.
exercise-bank = Word bank
exercise-answers = Answers
export-page = 📄 The whole story as a page, to read in any browser or to print.
export-text = The same story as plain text.
export-all = All your stories, oldest first.
export-untitled = A story
export-glossary = Glossary
