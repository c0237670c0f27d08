"""Update handlers of the stories feature: messages, callbacks, documents and inline queries."""
