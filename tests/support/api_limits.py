"""Telegram Bot API limits, enforced so that the fake server rejects the same requests."""

import math
import time
from collections import defaultdict, deque

REACTIONS = set(
    "👍👎❤🔥🥰👏😁🤔🤯😱😢🎉🤩🙏👌🕊🤡🥱🥴😍🐳🌚🌭💯🤣⚡🍌🏆💔🤨😐🍓🍾💋😈😴😭🤓👻👀🎃🙈😇😨🤝✍🤗🫡🗿🆒🦄🙊😎👾🤷😡"
)


class ApiError(Exception):
    """A Bot API error response.

    `is_violation` is False for errors that a bot cannot prevent, such as a deleted message.
    """

    def __init__(self, status, description, *, is_violation=True, **parameters):
        super().__init__(description)
        self.status = status
        self.description = description
        self.is_violation = is_violation
        self.parameters = parameters


def build_bad_request_error(description, **details):
    return ApiError(400, f"Bad Request: {description}", **details)


def count_utf16_units(text):
    return len(text.encode("utf-16-le")) // 2


def check_text(text, entities, limit=4096, *, may_be_blank=False):
    if not text.strip() and not may_be_blank:
        raise build_bad_request_error("message text is empty")
    if count_utf16_units(text) > limit:
        raise build_bad_request_error("message is too long")
    if len(entities) > 100:
        raise build_bad_request_error("entities past the hundredth would be dropped")
    encoded = text.encode("utf-16-le")
    ranges = [
        (entity["offset"], entity["offset"] + entity["length"], entity["type"])
        for entity in entities
    ]
    for start, end, entity_type in ranges:
        if not 0 <= start < end <= count_utf16_units(text):
            raise build_bad_request_error("entity is out of the text's bounds")
        try:
            encoded[2 * start : 2 * end].decode("utf-16-le")
        except UnicodeDecodeError:
            raise build_bad_request_error(
                "entity begins or ends in the middle of a UTF-16 symbol"
            ) from None
        if entity_type == "code" and sum(a < end and start < b for a, b, _ in ranges) > 1:
            raise build_bad_request_error("code overlaps another entity, which would be dropped")


def check_keyboard(markup):
    rows = markup.get("inline_keyboard", []) if markup else []
    if sum(map(len, rows)) > 100 or any(len(row) > 8 for row in rows):
        raise build_bad_request_error("reply markup is too long")
    for button in (button for row in rows for button in row):
        if not button["text"].strip() or len(button) < 2:
            raise build_bad_request_error("inline keyboard button has no text or no action")
        if len(button.get("callback_data", "").encode()) > 64:
            raise build_bad_request_error("BUTTON_DATA_INVALID")
    return rows


class ApiRateLimiter:
    """Rate limits: 3 messages per 3 s per chat, 20 per minute per group, 30 per second in total."""

    def __init__(self, speed):
        self._speed = speed
        self._timestamps = defaultdict(lambda: deque(maxlen=40))

    def count_message(self, chat_id):
        group_limits = [(20, 60)] if isinstance(chat_id, str) or chat_id < 0 else []
        self._enforce_limits({chat_id: [(3, 3), *group_limits], "all": [(30, 1)]})

    def count_draft(self, chat_id):
        self._enforce_limits({("draft", chat_id): [(20, 5), (40, 30)]})

    def _enforce_limits(self, limits_by_key):
        now = time.monotonic()
        for key, limits in limits_by_key.items():
            timestamps = self._timestamps[key]
            for max_calls, seconds in limits:
                if (
                    len(timestamps) >= max_calls
                    and (retry_after := timestamps[-max_calls] + seconds / self._speed - now) > 0
                ):
                    # Network jitter can cluster calls to different chats, so the global limit is
                    # not a violation.
                    raise build_rate_limit_error(math.ceil(retry_after), is_violation=key != "all")
        for key in limits_by_key:
            self._timestamps[key].append(now)


def build_rate_limit_error(seconds, *, is_violation=False):
    description = f"Too Many Requests: retry after {seconds}"
    return ApiError(429, description, is_violation=is_violation, retry_after=seconds)
