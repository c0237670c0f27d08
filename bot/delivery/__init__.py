"""Egress: sends outbox entries to the Bot API, with rate limiting and retries."""
