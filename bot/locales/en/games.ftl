## Telegram's command menu

command-story = Game: write a story together
command-smuggle = Game: slip a secret word past the others
command-duel = Game: the best continuation wins
command-add = Give your phrase for this round
command-go = Close the round now
command-strike = Strike out a phrase
command-end = Finish the game
command-top = The chat's leaderboard

## Game creation

spellings-rounds = round
spellings-seconds = second, sec, time
units-seconds = s, sec, seconds

game-name-relay = Relay
game-name-smuggler = Smuggler
game-name-duel = Duel
game-name-solo = A story of your own
game-rounds = { $rounds ->
        [one] 1 round
       *[other] { $rounds } rounds
    }
game-title = 🎮 <b>{ $name }</b> · { game-rounds } of { $seconds } s · 🎭 { $style }
game-title-solo = 🎮 <b>{ game-name-solo }</b> · { game-rounds } · 🎭 { $style }
game-rules-relay =
    1. Each round, everyone gives one short phrase. If there are more than ten of you, you take turns.
    2. I continue the story and weave them all in.
    3. Vote for the best, and then I name the authors. A vote is a point to its author and a point to you.
game-rules-smuggler =
    1. Up to four of you get an odd word in secret, and hide it in a phrase.
    2. I write the phrases into the story, with a red herring or two of my own.
    3. Spot the players' phrases: a catch is +2, a miss −2, and a smuggler gets +1 for each player fooled.
game-rules-duel =
    1. Up to four of you send me a phrase in secret.
    2. I write an unsigned continuation for each, and the one you vote for becomes the story.
    3. A vote is a point to its author and a point to you.
game-rules-solo =
    1. Send me a short phrase.
    2. I weave it into the story, and it's your turn again.
    3. After the last round, or /end, I write the ending and send you the story as a file.
game-needs-group = This game needs a group: add me to one and start it there. To play alone, send /story.
game-button-invite = Add me to a group
game-busy = A game is already on here. Join in, or have its starter or an admin finish it with /end.
game-busy-solo = You already have a game going. Send me its next phrase, or finish it with /end.
game-cancel = You have no story of your own to stop here. To finish the game, its starter or an admin can send /end.
game-cancel-solo = To finish the game, send /end.
game-none-solo = No game is on here. Start one with /story, or play with friends in a group.
game-none = No game is on here. Start one with /story, /smuggle or /duel.
game-over = That game is over. Start a new one with /story, /smuggle or /duel.
game-dead-link = That game is over, or you haven't joined it. To join a game, tap its 🤫 button in the group.
game-foul-bad-rounds = A game has { $low } to { $high } rounds. For example: <code>/{ $command } rounds=3 The cat went outside.</code>
game-foul-bad-seconds = A round lasts { $low } to { $high } seconds. For example: <code>/{ $command } seconds=90 The cat went outside.</code>
game-foul-stray-settings = To set a game's length, use <code>=</code>, like this: <code>/{ $command } rounds=3 seconds=90</code>
game-foul-bad-style = The styles are: { $choices }. For example: <code>/{ $command } style=mystery The cat went outside.</code>
game-foul-opening-obscene = I repeat a game's opening to the whole group, so please send one without swearing.
game-foul-opening-unfit = That's not a story I can write, but I'd gladly start from another opening.
game-foul-opening-too-long = A game's opening can have up to { NUMBER($limit, useGrouping: 0) } characters. Please shorten it.
game-foul-opening-only = A game starts from the opening alone: the phrases come from the players. Send it again without <code>|</code> and what follows.

## The status message

game-round = <b>Round { $number } of { $rounds }</b>
game-seconds-left = ⏱ { $seconds } s left
game-minutes-left = ⏱ { $minutes } min left
game-ask-relay = Reply to this message with your phrase, or tap 🤫 so that nobody knows it's yours. <code>/add your phrase</code> works too.
game-ask-relay-again = To move, reply to the message with the ⏱, or use <code>/add</code>.
game-ask-solo = What comes next? Send me a phrase.
game-free-seats = { $free ->
        [0] {""}
       *[other] {" "}Free seats: { $free }.
    }
game-ask-smuggler = Smugglers, tap the button to get your secret word.{ game-free-seats }
game-ask-duel = Duellists, tap the button and send me your phrase in secret.{ game-free-seats }
game-ask-vote-relay = Last vote! Pick the best phrase above.
game-ask-vote-smuggler = Everyone guesses, with the buttons above.
game-ask-vote-duel = Everyone votes, with the buttons above.
game-roll-moved = ✅ Moved: { $names }
game-roll-voted = ✅ Done: { $names }
game-roll-awaited = ⏳ Waiting for: { $names }
game-roll-bench = 🪑 Up next: { $names }
game-leaders = 🏆 { $scores }
game-notice-idle = 💤 No phrases came. If none comes this time, the game ends.
game-notice-too-few = 👥 This game takes at least two. If nobody else joins this time, it ends.
game-notice-failed = ⚠️ I couldn't write this round. Your phrases are kept: change them if you like, or /go to try again.
game-unavailable = I couldn't download or load the models for this story's language, so the bot's owner needs to look into it. Try later, or play with an opening in another language: /status shows which are ready.
game-standing-writing = ✍️ Writing…
game-standing-held = ⏳ Too much is waiting to be written just now. I'll write this as soon as there is room.
game-standing-queued = ⏳ It is number { $place } in the queue.
game-standing-loading = ⏳ Loading the models. The first time can take a few minutes.
game-standing-no-worker = 😴 No worker is running right now. I'll write it as soon as one is back.
game-button-random = 🎲 Random phrase
game-button-borrow = 🎲 Random phrase, for half the points
game-button-join-relay = 🤫 Send in secret
game-button-join-smuggler = 🤫 Get my word
game-button-join-duel = 🤫 Send my phrase
game-button-ready-collecting = ▶️ Everyone's in
game-button-ready-voting = ▶️ Show the result
game-button-extend = +{ $seconds } s
game-button-finished = ✋ No more guesses

## Private chat messages

game-private-due = <b>Round { $number }: your turn.</b>
game-private-ahead = <b>It isn't your turn yet</b>, but you can move now: I'll keep the phrase.
game-private-relay = Send me a short phrase to weave into the story. Nobody will know it's yours until the vote is over.
game-private-smuggler =
    Your secret word: <b>{ $word }</b>
    Send me a phrase of two or three words that includes it, in any form. Make it look as if I had thought of it myself.
game-private-duel = Where should the story go? Send me a short phrase, and I'll write a continuation around it.
game-private-moved = I have “{ $phrase }” from you. A new phrase replaces it.

## Ballots and results

game-bot = 🤖 the bot
game-somebody = somebody
game-votes = { $count ->
        [one] 1 vote
       *[other] { $count } votes
    }
game-not-placed = didn't make it into the text
game-ballot-relay = 🗳 <b>Which is the best phrase of round { $number }?</b> I'll name the authors after the vote.
game-ballot-smuggler = 🔎 { $count ->
        [0] <b>No player's phrase made it into the text</b>, so there is nothing to catch.
        [one] <b>One of these was smuggled in by a player.</b> Which? You have one guess.
       *[other] <b>{ $count } of these were smuggled in by players.</b> Which? You have up to { $guesses } guesses.
    }
game-ballot-duel = 🗳 <b>Which one should the story take?</b>
game-result-relay = <b>The phrases of round { $number }</b>
game-result-no-votes = <b>The phrases of round { $number }</b> · nobody voted
game-result-smuggler = 🔦 <b>Round { $number }: the reveal</b>
game-reveal-caught = 🚨 <b>{ $phrase }</b> — { $author }. Caught by: { $catchers }
game-reveal-uncaught = 🕶 <b>{ $phrase }</b> — { $author }. Nobody noticed!
game-reveal-herrings = 🤖 Planted by me: { $phrases }
game-reveal-misses = ❌ False alarms: { $names }
game-round-points = This round: { $points }
game-result-duel-won = ⚔️ <b>Round { $number } goes to { $name }!</b>
game-result-duel-tie = ⚔️ <b>Round { $number } is a tie.</b> I drew lots, and it goes to { $name }.
game-result-duel-no-votes = ⚔️ <b>Nobody voted in round { $number }.</b> I drew lots, and it goes to { $name }.
game-result-duel-empty = ⚔️ Every continuation was struck out, so the story stays as it was.

## Responses to player actions

game-ok-moved = Your phrase: “{ $phrase }”
game-ok-kept = Kept for your next turn: “{ $phrase }”
game-ok-voted = Your vote: “{ $phrase }”
game-ok-guessed = Your guesses: { $chosen }. Left: { $left }.
game-ok-no-guesses = Guess taken back. Left: { $left }.
game-ok-finished = Your guesses are in.
game-ok-extended = { $seconds } more seconds.
game-ok-struck-move = ✂️ Struck out. { $author }, please give another phrase with <code>/add</code>.
game-ok-struck-option = ✂️ Struck out. Anyone who had picked it can pick again.
game-foul-no-phrase = I need a phrase with at least one word, like this: <code>/add old fence</code>
game-foul-one-phrase = One phrase a round, please. Pick your favourite and send it alone.
game-foul-too-long = That's too long: a phrase has up to { $words } words and { $length } characters. Send a shorter one.
game-foul-wrong-language = This story is in English. Please send a phrase in English.
game-foul-obscene = I post the phrases with no names on them, so please pick one without swearing.
game-foul-unfit = That's not something I can write about, but I'd gladly take another phrase.
game-foul-repeated = That phrase has come up in this game already. Think of another.
game-foul-word-missing = Your phrase must include your word: <b>{ $word }</b>. Try again.
game-foul-wrong-shape = It takes two or three English words, with no digits or punctuation, and one of them is <b>{ $word }</b>. Try again.
game-foul-no-word = You have no word just now, so go back to the group and guess. I'll send your word here when your turn comes.
game-foul-no-more-turns = This is the last round, and there are no more turns. You can still vote or guess in the group.
game-foul-not-here = Shh! Phrases in this game are secret, so that one doesn't count. Tap the 🤫 button and send me another in private.
game-foul-not-playing = That's for the players. Make a move to join them.
game-foul-full = The game has { $limit } players, which is all it can take. Join the next one!
game-foul-own-vote = No voting for yourself! Pick another.
game-foul-own-guess = That one is yours, so it doesn't count. Look for the others.
game-foul-no-guesses-left = You have no guesses left. Tap one of yours again to take it back.
game-foul-vote-closed = That vote is over. Look for the latest one.
game-foul-stale = This button no longer works. Use the game's latest message.
game-foul-no-more-time = This round can't be stretched any further. Hurry!
game-foul-not-in-charge = Only whoever started the game, or an admin, can do that. Ask one of them.
game-foul-not-everyone = Not everyone is ready yet. Whoever started the game, or an admin, can go on without them.
game-foul-finale = The rounds are over, and I'm writing the ending.
game-foul-go-writing = I'm writing already. Give me a moment.
game-foul-go-idle = There is nothing to write yet. Wait for a phrase, or finish with /end.
game-foul-go-solo = There is nothing to write yet. Send me a phrase, or finish with /end.
game-foul-go-too-few = This game takes at least two players. Wait for another, or finish with /end.
game-foul-strike-what = I see no such phrase in play. Reply to the move with <code>/strike</code>, or name it: <code>/strike old fence</code>. A secret phrase can be struck once it is up for the vote.

## End of game

game-finale-heading = <b>The finale</b>
game-finale-skip = To finish without it, send /end.
game-finale = 🎬 <b>{ $title }</b> · the finale
game-ending-finished = 🏁 <b>The end!</b>
game-ending-stopped = 🏁 <b>The game is stopped.</b>
game-ending-idle = 💤 <b>No phrases are coming, so the game is over.</b>
game-ending-too-few = 👥 <b>Too few players, so the game is over.</b> Bring a friend, or play /story.
game-ending-failed = ⚠️ <b>I failed twice to write the round, so the game is over.</b> See /status, and try again later.
game-and = and
game-winners = { $count ->
        [0] Nobody scored, so nobody wins.
        [one] <b>{ $names }</b> wins!
       *[other] The win is shared by <b>{ $names }</b>!
    }
game-makeup = (including { $points } to make up for fewer turns)
game-unfinished-wins = The points go to /top; a win counts there only in a game played to its end.
game-button-rematch = 🔁 Rematch
game-button-again = 🔁 Play again
game-page = 📜 <b>{ $title }</b>: the whole story, to keep. It opens in any browser.
game-page-scores = Scores
game-page-footer = A language model wrote this text, in a game with the Collocation2Text bot, from the opening and the highlighted phrases. All of it is made up.
game-top = 🏆 <b>The chat's leaderboard</b>
game-top-line = { $name } — wins: { $wins } of { $games }, points: { $points }
game-top-empty = Nobody has scored here yet. Start a game with /story, /smuggle or /duel.
game-top-private = Each group has its own leaderboard: send /top there. Solo games aren't scored.
