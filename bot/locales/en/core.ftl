## Locale metadata

own-name = English
# Telegram language codes mapped to this locale. * matches any code that no other locale lists.
telegram-languages = *

## The bot's profile. A description has at most 512 characters.

bot-description =
    I write stories that use the words and phrases you choose, in English or Russian.

    Send a word list for a reading text with an exercise, ask for a bedtime story in plain words, or add me to a group to play story games.
inline-placeholder = opening | phrase; phrase

## Telegram's command menu

command-write = Write a story: opening | phrase; phrase
command-settings = Style, length, level and more
command-status = The queue and the models
command-help = How it works
command-cancel = Stop writing
command-forget = Delete my data

## Job status

standing-writing = ✍️ Writing…
standing-queued = ⏳ You are number { $place } in the queue. I'll start as soon as I can.
standing-behind-own = ⏳ I'll start on this after { $place ->
        [one] your previous request
       *[other] your { $place } earlier requests
    }.
standing-loading = ⏳ Loading the models. The first time can take a few minutes; then I'll start.
standing-no-worker = 😴 No worker is running right now. Your request is saved, and I'll start as soon as one is back.
button-stop = ⏹ Stop
cancelled = Cancelled.
nothing-to-stop = There is nothing to stop.

## Rate and queue limits

denied-user-rate = You're asking faster than I can write. Try again in { $number ->
        [one] a second
       *[other] { $number } seconds
    }.
denied-chat-rate = This chat has asked for a lot in the last minute. Try again in { $number ->
        [one] a second
       *[other] { $number } seconds
    }.
denied-message-rate = I have sent a lot of messages here in the last minute. Try again in { $number ->
        [one] a second
       *[other] { $number } seconds
    }.
denied-user-jobs = You already have { $number ->
        [one] a request
       *[other] { $number } requests
    } waiting. Try again when one is done, or drop them with /cancel.
denied-chat-jobs = This chat already has { $number ->
        [one] a request
       *[other] { $number } requests
    } waiting. Try again when one is done.
denied-queue-full = The queue is full. Try again in a couple of minutes.
denied-guest = This bot writes only in the chats that its owner chose. Ask me there.
denied-language = This bot doesn't write in that language. /status shows the ones it has.
denied-language-ru = This bot doesn't write in Russian. Try it in English.
denied-language-en = This bot doesn't write in English. Try it in Russian.
not-allowed = This bot is private. To use it here, ask its owner to allow this id: <code>{ $id }</code>

## Job failures

failed-unavailable = I couldn't download or load the models for this language, so the bot's owner needs to look into it. Try later, or try another language: /status shows which are ready.
failed-crashed = The worker crashed twice on this request, so I gave up on it. Try a shorter one, or other phrases.
failed-timeout = This took far too long, so I gave up. Choose a shorter length in /settings, and try again.
failed-expired = This waited a whole day and no worker took it. Check /status, then try again.
failed-error = Something broke while I was writing. Try again; if it happens again, change the request.
error = Something broke on my side, and nothing was changed. Please try again.
message-rejected = Telegram didn't accept my message. If it was a story, it is saved: see /stories.
file-inaccessible = I can't open files here, and sending it again won't help. Paste the list as a message instead.
file-refused = I couldn't send the file here. Ask an admin to let me send photos and files, or try in private.
unreadable = I couldn't read that message. Send it again as plain text.
unknown-command = I don't know that command. /help lists the ones I do.
only-text = I can only read text. Send me the opening of a story, or see /help.
stale-button = This button no longer works. Send the request or the command again.
anonymous-button = This button is for the admin who wrote anonymously. In a public group or a channel's group, I can recognise them only if I am an admin too.
not-your-button = This button is for the person who asked. Send /write to get a story of your own.

## /status

status-queue = <b>Queue:</b> { $running } being written, { $waiting } waiting{ $own ->
        [0] .
       *[other] ; yours: { $own }.
    }
status-workers = { $count ->
        [0] <b>No worker is running.</b> Requests are saved until one is back.
        [one] <b>1 worker</b> is running.
       *[other] <b>{ $count } workers</b> are running.
    }
status-worker = <b>Worker { $name }</b> · { $device } · up to { $batch } at once
status-remote = The outside model { $model } writes. The local models below stand by.
status-remote-failing = The outside model { $model } failed on the last request, so a local model took over.
status-fallbacks = Stories that a local model wrote in its place: { $count }
status-pair = { $language ->
        [ru] Russian
        [en] English
       *[other] { $language }
    }: { $lm } + { $mlm } ({ $state ->
        [ready] ready
        [loading] loading
        [unavailable] unavailable
       *[idle] loads on first use
    })

## /forget

forget-confirm =
    { $count ->
        [0] Delete for good everything that I keep about you: your requests, saved words, private settings and scores?
        [one] Delete for good your story, and your requests, saved words, private settings and scores?
       *[other] Delete for good all your { $count } stories, from every chat, and your requests, saved words, private settings and scores?
    } This can't be undone.{ $count ->
        [0] { "" }
       *[other] { " " }To delete a single story, use /stories.
    }
button-export-all = 📄 First send me my stories
button-forget = 🗑 Delete everything
button-forget-cancel = ↩️ Keep it all
forget-cancelled = Nothing was deleted.
forget-outdated = You have written more stories since I asked. Check the number, and press again.
forget-not-yours = This question is for the person who sent /forget.
forgotten = Done. I deleted your requests, stories, saved words, private settings and scores. Messages already in the chat stay until you delete them.
forget-anonymous = You're writing anonymously here, so I can't tell who to forget. Send me /forget in private.

## Terminal chat

no-token =
    There is no C2T_BOT_TOKEN, so this is the bot as a chat in your terminal.
    To put it on Telegram, send /newbot to @BotFather there, and save the token in a .env file:
    C2T_BOT_TOKEN=123456:ABC…
    Type a message, or a button's number. Ctrl-D quits.
    Begin with > to reply to the last story. /file PATH sends a list of phrases.
terminal-name = You
terminal-no-button = There is no button { $number } right now. Pick a number from the last list, or type a message.
terminal-no-story = There is no story on the screen to reply to. Open one with /stories, or leave out the >.
terminal-no-file = I can't find that file. Write it like this: /file words.csv
terminal-pasted = Press Enter to send these lines as one message.
terminal-reveal = Show the hidden text
terminal-not-utf8 = I skipped a line that is not UTF-8 text. Save the file again as UTF-8, or switch the terminal to it.
