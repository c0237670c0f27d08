from bot.delivery.rate_limiter import RateLimiter
from bot.storage.outbox_entries import OutboxEntry


def test_block_chat_does_not_shorten_existing_block():
    rate_limiter, entry = RateLimiter(1), OutboxEntry(method="sendMessage", chat_id=1)
    rate_limiter.block_chat(entry, 200)
    rate_limiter.block_chat(OutboxEntry(method="setMessageReaction", chat_id=1), 1)
    assert rate_limiter.get_preview_delay(entry) > 100
