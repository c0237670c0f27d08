"""Intent detection: what a chat message asks the bot to do.

`rules.analyze_message` resolves exact syntax and unambiguous messages without a model. For the
rest, `classifier.score_labels` scores a fixed set of labels with the chat model, and
`classifier.select_intents` returns one intent, or several for the user to choose from. `arguments`
extracts the intent's arguments from the message.
"""
