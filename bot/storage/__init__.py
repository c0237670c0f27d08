"""The bot's Redis storage: record models, key layout and streams."""
