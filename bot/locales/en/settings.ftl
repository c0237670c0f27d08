settings-main =
    🎭 <b>{ option-style }</b>: { $style }
    📏 <b>{ option-max_tokens }</b>: about { $words } words ({ $max_tokens } tokens)
    🎓 <b>{ option-level }</b>: { $level }

    🧲 <b>{ option-lambda0 }</b> (λ0): { $lambda0 }
    The stronger it is, the sooner each phrase comes.
    🎲 <b>{ option-top_k }</b> (K): { $top_k }
    The higher it is, the less predictable the words.

    Tap a button, or type any values:
    <code>/settings length=300 words level=B1 lambda0=0.5 k=20</code>
settings-style =
    🎭 <b>What kind of story?</b>
    With “{ option-style-auto }”, I go by your request. “{ option-style-simple }” has short sentences and common words, for learning a language.
settings-level =
    🎓 <b>How well does the reader know the language?</b>
    A1 is a beginner, B1 is intermediate, and C2 is close to a native speaker. The lower the level, the commoner the words and the shorter the sentences.
settings-more =
    <b>Method.</b> “Smooth” waits for a place where a phrase fits, and finishes its last sentence. “Classic” is the method of the original paper: quicker and rougher.

    <b>Inflect phrases</b> lets a phrase's words change their form to fit: “missed the bus” for “miss the bus”. <b>Any order</b> lets me choose which phrase comes next. <b>Plan first</b> outlines the story before writing it, which takes longer.

    <b>{ option-best_of }</b>: { $best_of }. I write several versions of a sentence and keep the best. One is the fastest. The 🏅 buttons set it, or type <code>/settings best_of=2</code>

    The language buttons change only my menus. A story is always in the language of its request.
settings-saved = Saved.
settings-admins-only = Only admins change this group's settings. You can have your own in a private chat with me.
settings-admins-press = Only admins change this group's settings. If you're an anonymous admin, type them after /settings instead.

preset-lambda0-1 = 🧲 Weak
preset-lambda0-2 = 🧲 Steady
preset-lambda0-3 = 🧲 Strong
preset-top_k-1 = 🎲 Low
preset-top_k-2 = 🎲 Lively
preset-top_k-3 = 🎲 Wild
preset-max_tokens-1 = 📏 Short
preset-max_tokens-2 = 📏 Medium
preset-max_tokens-3 = 📏 Long
preset-best_of = 🏅 { $count ->
        [0] Auto
       *[other] { $count }
    }
button-style = 🎭 { option-style }: { $style }
button-level = 🎓 { option-level }: { $level }
button-more = More…
button-reset = Reset
button-back = ← Back

## Menu labels of options and values. The parser accepts them and the spellings-* aliases as input.

option-lambda0 = Pull toward the phrases
spellings-lambda0 = pull
option-top_k = Surprise
option-max_tokens = Length
option-best_of = Best of
option-best_of-auto = auto
option-style = Style
option-style-auto = Any
option-style-tale = Fairy tale
spellings-style-tale = fairytale
option-style-bedtime = Bedtime
spellings-style-bedtime = bedtime story
option-style-funny = Funny
spellings-style-funny = comedy, humor, humour
option-style-mystery = Mystery
spellings-style-mystery = detective
option-style-scifi = Science fiction
option-style-news = News
option-style-simple = Simple words
spellings-style-simple = easy
option-level = Level
option-level-auto = Not set
spellings-level-auto = none
option-method = Method
option-method-smooth = Smooth
option-method-classic = Classic
option-inflect = Inflect phrases
option-any_order = Any order
option-planned = Plan first
option-gap_fill = Gap-fill
option-questions = Questions
option-language = Language
spellings-language = lang
option-language-auto = As in Telegram
spellings-language-ru = russian
spellings-reset = default, defaults

## Validation errors

refused-settings-too-long = That's too long for settings. Write them like this: <code>/settings lambda0=0.5 k=20</code>
refused-not-an-assignment = I can't read “{ $text }”. Write settings like this: <code>/settings lambda0=0.5 k=20</code>
refused-unknown-option = There is no setting “{ $name }”. The settings are pull (lambda0), surprise (k), length, best_of, style, level, method, inflect, any_order, plan, gap_fill, questions and language. For example: <code>/settings k=20</code>
setting-name = { $name ->
        [lambda0] Pull (λ0)
        [top_k] Surprise (K)
        [max_tokens] Length
        [best_of] “{ option-best_of }”
        [style] Style
        [level] Level
        [gap_fill] { option-gap_fill }
        [questions] “{ option-questions }”
        [method] Method
        [inflect] “{ option-inflect }”
        [any_order] “{ option-any_order }”
        [planned] “{ option-planned }”
       *[language] Language
    }
refused-story-too-long = That's about { $count } words, and I write up to { $limit } at a time. Ask for a shorter story, and then continue it.
refused-no-value = { setting-name } needs a value. Write settings like this: <code>/settings lambda0=0.5 k=20</code>
refused-bad-number = { setting-name } must be a number from { $low } to { $high }, not “{ $value }”. Nothing was changed.
refused-bad-integer = { setting-name } must be a whole number from { $low } to { $high }, not “{ $value }”. Nothing was changed.
refused-bad-choice = { setting-name } must be one of: { $choices }. “{ $value }” isn't, so nothing was changed.
