## /start and /help

example = The old lighthouse keeper woke up at midnight. | strange noise; rusty key; cup of tea
intro-private =
    I write stories that pass through the phrases you choose.

    Send me an opening, then <code>|</code>, then the phrases with <code>;</code> between them:
    { $example }

    Or ask in plain words, or paste a list of words:
    <i>write a funny story about a cat with the words banana, trombone, Tuesday</i>
intro-group =
    I write stories that pass through the phrases you choose.

    After the command, give an opening, then <code>|</code>, then the phrases with <code>;</code> between them:
    { $example }
start-more = There are games for groups too: see /help.
help-remote = Your messages and stories are sent to an outside AI model, which writes the text. Don't include anything private.
help-phrases =
    <b>Phrases</b>
    In Russian or English; commas, a list with translations, or an Excel, Word or text file work too. Up to 20 go into one part. They appear in bold in the story, and a list under it shows how each one fitted in.
help-stories =
    <b>Working on a story</b>
    Reply to it with a sentence of your own or more phrases to go on, or with a wish such as <i>longer</i> or <i>funnier</i> to have it rewritten. Or just say what you want: <i>finish it with a party</i>, <i>another one about Mila</i>. Under “More” you can edit it, finish it or make an exercise of it.
    /undo — drop the last part
    /export — the whole story as a file
    /stories — your stories
help-groups =
    <b>In groups</b>
    I answer /write and replies to my own messages, and stay out of all other talk, even with a <code>|</code> in it. If I don't hear a command, add my name: <code>/write@{ $bot }</code>

    <b>Games</b>
    /story — write a story together, a phrase each
    /smuggle — slip a secret word past the others
    /duel — the best continuation wins
    /top — the chat's leaderboard
    Whoever starts a game can close a round with /go and finish with /end. For a shorter game: <code>/story rounds=3</code>
help-commands =
    <b>More</b>
    /settings — style, length, level and more
    /outline — a picture of how a text is built
    /cancel — stop writing
    /status — the queue and the models
    /forget — delete what I keep about you

    A neural network makes the stories up. Don't take them for fact.
button-example = ▶️ Try this example
write-usage =
    Put the request right after the command, or send it in reply to this message:
    <code>/write The cat went outside. | old fence; first snow</code>

## Input prompts for phrases

ask-phrases = That will be the opening. Which phrases should I weave in?
ask-phrases-for-order = Gladly. Which phrases should I weave in?
ask-how-private = Send a few, like this: <i>old fence, first snow</i>
ask-how-group = Reply to this message with a few, like this: <i>old fence, first snow</i>
still-asking = I'm still waiting for your answer to my last question. To drop it, send /cancel.
button-pick = 🎲 Pick some for me
button-no-phrases = No phrases
doubt-slip =
    I need a <code>|</code> before the phrases. Did you mean this?
    { $request }
doubt-list =
    Did you mean a list of phrases, like this?
    { $request }
doubt-order = Are you asking me to write such a story?
button-meant-slip = ✅ Yes, write it
button-meant-list = ✅ Yes, those are the phrases
button-meant-order = ✅ Yes, write such a story
button-as-opening = No, all of it is the opening

## Small talk

talk-greeting = Hello!
talk-about = I write stories that pass through the phrases you choose. /help says how to ask.
talk-thanks = You're welcome! I'm here whenever you want another story.
talk-farewell = Goodbye! Your stories will be waiting in /stories.
talk-remark = Send me an opening or some phrases whenever you like, or see /help.

## Story message

phrase-exact = ✅ { $phrase }
phrase-inflected = ✅ { $phrase } → { $form }
phrase-exact-forced = ⚠️ { $phrase } — squeezed in
phrase-inflected-forced = ⚠️ { $phrase } → { $form } — squeezed in
phrase-missing = ❌ { $phrase } — didn't make it
story-stopped = ⏹ Stopped early.
story-empty = I couldn't think of a way to go on. Try again, or change the opening.
button-again = 🔄 Again
button-settings = ⚙️ Settings

## Refusal messages

refused = I can't use that request. See /help for an example.
refused-empty = That request is empty. Write it like this: <code>The cat went outside. | old fence; first snow</code>
refused-empty-phrases = I found no phrases there. Write them like this: <code>The cat went outside. | old fence; first snow</code>
refused-request-too-long = That's { $length } characters, and I can take { $limit }. Please shorten it.
refused-prompt-too-long = The opening has { $length } characters, and I can take { $limit }. Please shorten it.
refused-too-many-phrases = That's { $count } phrases, and I can take { $limit }. Drop some, or save them for “Continue”.
refused-phrase-too-long = Phrase { $number } has { $length } characters, and I can take { $limit }. Shorten it, or split it with <code>;</code>
refused-phrases-too-long = The phrases have { $length } characters in all, and I can take { $limit }. Shorten or drop some.
unserved = I can't write in that language, I'm afraid. I write in { $languages }.
written-in-ru = Russian
written-in-en = English
written-in-and = and
file-kind = I can read a list of phrases from an .xlsx, .docx, .csv or .txt file. Save it as one of those, or paste it here.
file-not-fetched = I couldn't get that file from Telegram. Send it again, or paste the list here.

## Inline mode

inline-hint = Type: opening | phrase; phrase
inline-hint-too-many-phrases = Too many phrases: keep to { $limit }
inline-hint-phrase-too-long = Shorten phrase { $number } to { $limit } characters
inline-hint-unserved = I write in { $languages }
inline-hint-unfit-request = Sorry, I don't write about that
inline-title = ✍️ Write this story
inline-title-as-opening = ✍️ Take it as the opening
inline-phrases = Phrases: <i>{ $phrases }</i>
inline-waiting = ⏳ If I don't start by myself, tap the button.
inline-not-yours = Only the sender can start this story, within an hour. Type my name in any chat to make your own.
button-write = ✍️ Write
