command-words = Your saved words: see, add, remove
command-quiz = Practise the words that are due

## /words

spellings-words-remove = remove, delete
spellings-words-add = add
words-empty =
    You have no saved words yet. Send a list after the command, with translations if you have them:
    <code>/words delay - задержка
    suitcase - чемодан</code>
    A file with the caption /words works too.
words-heading = 📚 <b>Your words</b>: { $count }. Due now: { $due }.
words-usage =
    To add: <code>/words delay - задержка</code>
    To remove: <code>/words remove delay</code>
words-private = Saved words and the quiz are in my private chat with you.
words-added = { $count ->
        [0] No new words.
        [one] 💾 Saved one new word.
       *[other] 💾 Saved { $count } new words.
    } /words has { $total } in all.
words-updated = Translations updated: { $count }.
words-over-limit = I keep up to { $limit } words, so { $count } didn't fit.
words-skipped = Lines that I didn't save ({ $count }): { $lines }
words-removed = 🗑 Removed: { $words }
words-not-saved = Not among your words: { $words }
words-restored = They are back, with their progress.
words-confirm-clear = Remove all your words ({ $count }), and your progress with them?
words-export = Your words, with sentences from your stories. In Anki, choose File → Import, and the note type Basic.
words-none-for-story = You have no saved words that I can write a story with. /words adds some.
button-words = 📚 Open my words
button-words-save = 💾 Save the words
button-words-save-deck = 💾 Save all { $count } to my words
button-words-edit = 🗑 Remove…
button-words-clear = 🗑 Remove all
button-words-restore = ↩️ Bring back
button-words-export = 📤 Export to Anki
button-due-story = ✍️ A story with them

## /quiz

quiz-progress = <b>{ $number }/{ $count }.</b>
quiz-retry = <b>Once more.</b>
quiz-gap =
    Fill the gap, in the form that the sentence needs:
    { $sentence }
    <i>Hint: { $hint }</i>
quiz-translation =
    Type the word or phrase that means:
    <i>{ $hint }</i>
quiz-correct = ✅ Right: <b>{ $expected }</b>
quiz-form = 🟡 The right word, but in the wrong form. Here it is <b>{ $expected }</b>.
quiz-spelling = 🟡 Nearly. It is spelled <b>{ $expected }</b>.
quiz-incomplete = 🟡 That's only a part of it. In full: <b>{ $expected }</b>.
quiz-wrong = ❌ No, it is <b>{ $expected }</b>.
quiz-other-word = “{ $word }” means “{ $meaning }”.
quiz-synonym = “{ $word }” fits too, but I mean another of your words.
quiz-revealed = It is <b>{ $expected }</b>.
quiz-old-question = That question is over.
quiz-score = 🏁 <b>{ $correct } of { $count }</b> right at the first try.
quiz-more-due = Words still due: { $count }.
quiz-next-due = No words are due now. The next are due { $days ->
        [1] tomorrow
       *[other] in { $days } days
    }.
quiz-needs-story = The words that are due ({ $count }) have no translation, and are in none of your stories. Let me write a story with them, and /quiz will ask them from its sentences.
button-quiz = 🧠 Quiz
button-quiz-more = 🧠 Go on with the quiz
button-quiz-reveal = 🤷 I don't know
button-quiz-stop = ⏹ Stop

## The daily reminder

reminder-on = 🔔 I'll remind you every day at about this time, if any words are due.
reminder-off = 🔕 No more reminders.
reminder-due = 🔔 { $count ->
        [one] One word is
       *[other] { $count } words are
    } due for practice.
reminder-last = You haven't practised for a week, so this is my last reminder.
button-reminder-on = 🔔 Remind me daily
button-reminder-off = 🔕 Stop reminders
