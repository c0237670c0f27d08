## Exercises and the handout

exercise-repeats = Some are needed more than once.
exercise-how = <i>Reply with your answers, numbered, and I'll mark them.</i>
questions-heading = Questions
questions-fewer = { $count ->
        [0] I couldn't write questions that this text clearly answers.
        [one] I could write only one question that this text clearly answers.
       *[other] I could write only { $count } questions that this text clearly answers.
    } A longer text gives more to ask about.
handout-name = Name
handout-date = Date
export-docx = 📝 The handout as a Word document, to edit.

## Marking

marking-correct = ✅ { $answer }
marking-form = 🟡 { $answer } — the right word, but in the wrong form: { $expected }
marking-spelling = 🟡 { $answer } — check the spelling: { $expected }
marking-incomplete = 🟡 { $answer } — part of the phrase is missing: { $expected }
marking-misplaced = ❌ { $answer } — that belongs in another gap. Here: { $expected }
marking-wrong = ❌ { $answer } — the answer is { $expected }
marking-differs = ❔ { $answer } — compare it with mine: { $expected }
marking-score = <b>{ $correct } of { $count }</b> right.
marking-unanswered = Not answered yet: { $count }.
marking-usage = Number your answers from 1 to { $count }, one on each line.

## /help

help-lessons =
    <b>Teaching and learning</b>
    Send a word list under a line such as <i>A text for my B1 class, 200 words, with a gap-fill and 5 questions</i>, and I'll make the lesson and a handout.
    /words — your saved words
    /quiz — practise those that are due
