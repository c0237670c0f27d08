"""The fallback reply language for updates without `language_code`, which are common in groups."""

from bot.framework.context import HandlerContext
from bot.storage.preferences import Preferences
from bot.storage.records import DAY, Record, RecordStore


class LastUserLanguage(Record):
    """The last `language_code` received in a chat. A user's is stored in their private chat."""

    kind = "language"
    ttl_seconds = 7 * DAY

    language: str


async def get_fallback_language(records: RecordStore, user_id: int) -> str | None:
    """Return the user's language setting, else their last language, else the chat's last one."""
    if user_id > 0:
        preferences = await records.load(Preferences, chat_id=user_id)
        if preferences and preferences.language:
            return preferences.language
        if last_language := await records.load(LastUserLanguage, chat_id=user_id):
            return last_language.language
    last_language = await records.load(LastUserLanguage)
    return last_language.language if last_language else None


async def save_last_language(context: HandlerContext, language: str) -> None:
    last_language = LastUserLanguage(language=language)
    for chat_id in {context.user.id, context.chat_id}:
        if await context.records.load(LastUserLanguage, chat_id=chat_id) != last_language:
            context.records.save(last_language, chat_id=chat_id)
