"""Client-side rate limiting, so that HTTP 429 is rare and blocks only the affected chat."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from time import monotonic

from bot.storage.outbox_entries import OutboxEntry

# A rate limit is (maximum request count, window length in seconds).
RateLimit = tuple[int, float]

_GLOBAL_LIMITS = [(29, 1.05)]
_PRIVATE_CHAT_LIMITS = [(3, 3)]
_GROUP_LIMITS = [(3, 3), (20, 60)]

# Background entries, such as a batch of job results, are spread out, and throttled further once
# half of the global limit is used. That reserves capacity to acknowledge requests immediately.
_HALF_GLOBAL_LIMITS = [(14, 1.05)]
_BACKGROUND_LIMITS = [(2, 0.1)]
_BUSY_BACKGROUND_LIMITS = [(1, 0.2)]

# Preview limits are below the regular limits, so that previews delay no other request.
_GLOBAL_PREVIEW_LIMITS = [(20, 1)]
_DRAFT_LIMITS = [(1, 0.3), (5, 4)]
_PREVIEW_EDIT_LIMITS = [(1, 3)]
_GROUP_LIMITS_FOR_PREVIEW = [(2, 3), (10, 60)]

_MAX_WINDOW_REQUESTS, _MAX_WINDOW_SECONDS = 30, 60


class _SlidingWindow:
    """The timestamps of the most recent requests of one category."""

    def __init__(self, rate_multiplier: float) -> None:
        self._rate_multiplier = rate_multiplier
        self._timestamps: deque[float] = deque(maxlen=_MAX_WINDOW_REQUESTS)

    def record_request(self) -> None:
        self._timestamps.append(monotonic())

    def get_delay(self, limits: Sequence[RateLimit]) -> float:
        """Return the seconds until one more request satisfies all `limits`."""
        timestamps, now = self._timestamps, monotonic()
        expiry_times = (
            timestamps[-count] + window / self._rate_multiplier
            for count, window in limits
            if len(timestamps) >= count
        )
        return max([now, *expiry_times]) - now


class _ChatLimits:
    def __init__(self, rate_multiplier: float) -> None:
        self.messages = _SlidingWindow(rate_multiplier)
        self.previews = _SlidingWindow(rate_multiplier)
        self.blocked_until = 0.0
        self.last_used_at = 0.0


class RateLimiter:
    def __init__(self, rate_multiplier: float) -> None:
        """`rate_multiplier` scales every rate limit."""
        self._rate_multiplier = rate_multiplier
        self._global_window, self._global_lock = _SlidingWindow(rate_multiplier), asyncio.Lock()
        self._background_window, self._background_lock = (
            _SlidingWindow(rate_multiplier),
            asyncio.Lock(),
        )
        self._preview_window = _SlidingWindow(rate_multiplier)
        self._chats: dict[int | str, _ChatLimits] = {}
        self._pruned_at = monotonic()

    def block_chat(self, entry: OutboxEntry, seconds: float) -> None:
        """Block requests to the chat of `entry` for `seconds`, the `retry_after` of an HTTP 429."""
        chat = self._get_chat_limits(entry)
        chat.blocked_until = max(chat.blocked_until, monotonic() + seconds)

    async def wait_for_chat_capacity(self, entry: OutboxEntry) -> None:
        """Wait until the per-chat rate limit allows `entry`."""
        while (delay := self._get_chat_delay(entry)) > 0:
            await asyncio.sleep(delay)

    def get_preview_delay(self, entry: OutboxEntry) -> float:
        """Return the seconds until the draft or edit `entry` would delay no other request."""
        chat = self._get_chat_limits(entry)
        delays = [
            chat.blocked_until - monotonic(),
            self._preview_window.get_delay(_GLOBAL_PREVIEW_LIMITS),
        ]
        if not _is_message(entry):
            return max(*delays, chat.previews.get_delay(_DRAFT_LIMITS))
        return max(
            *delays,
            chat.previews.get_delay(_PREVIEW_EDIT_LIMITS),
            chat.messages.get_delay(_GROUP_LIMITS_FOR_PREVIEW),
            self._global_window.get_delay(_HALF_GLOBAL_LIMITS),
        )

    @asynccontextmanager
    async def track_request(
        self, entry: OutboxEntry, *, preview: bool = False
    ) -> AsyncIterator[None]:
        if preview:
            self._preview_window.record_request()
        if _is_message(entry):
            await self._acquire_global_capacity(entry.prompted or preview)
        try:
            yield
        finally:
            # The timestamp is recorded at response time, which is never earlier than Telegram's own
            # timestamp of the request.
            if _is_message(entry):
                self._get_chat_limits(entry).messages.record_request()
            if preview:
                self._get_chat_limits(entry).previews.record_request()

    async def _acquire_global_capacity(self, has_priority: bool) -> None:
        if not has_priority:
            async with self._background_lock:
                global_delay = self._global_window.get_delay(_HALF_GLOBAL_LIMITS)
                busy_delay = min(
                    global_delay, self._background_window.get_delay(_BUSY_BACKGROUND_LIMITS)
                )
                await asyncio.sleep(
                    max(busy_delay, self._background_window.get_delay(_BACKGROUND_LIMITS))
                )
                self._background_window.record_request()
        async with self._global_lock:
            await asyncio.sleep(self._global_window.get_delay(_GLOBAL_LIMITS))
            self._global_window.record_request()

    def _get_chat_delay(self, entry: OutboxEntry) -> float:
        chat = self._get_chat_limits(entry)
        limits = _PRIVATE_CHAT_LIMITS if (entry.chat_id or 0) > 0 else _GROUP_LIMITS
        return max(
            chat.blocked_until - monotonic(),
            chat.messages.get_delay(limits) if _is_message(entry) else 0,
        )

    def _get_chat_limits(self, entry: OutboxEntry) -> _ChatLimits:
        now, retention_seconds = monotonic(), _MAX_WINDOW_SECONDS / self._rate_multiplier
        if now - self._pruned_at > retention_seconds:
            self._pruned_at = now
            self._chats = {
                key: chat
                for key, chat in self._chats.items()
                if max(chat.last_used_at + retention_seconds, chat.blocked_until) > now
            }
        key = entry.chat_id or entry.queue_key
        chat = self._chats[key] = self._chats.get(key) or _ChatLimits(self._rate_multiplier)
        chat.last_used_at = now
        return chat


def _is_message(entry: OutboxEntry) -> bool:
    return entry.method.startswith(("send", "edit")) and entry.method != "sendMessageDraft"
