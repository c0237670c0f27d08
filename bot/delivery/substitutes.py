"""Builds substitute outbox entries for a message that the Bot API rejects."""

from bot.storage.outbox_entries import OutboxEntry
from bot.text.i18n import Translator


def get_fallback_entry(entry: OutboxEntry, reason: str) -> OutboxEntry | None:
    """Return an entry with the same content that avoids the rejection `reason`, if there is one."""
    is_thread_missing = "thread not found" in reason or "TOPIC_" in reason
    if entry.thread_id and is_thread_missing and not entry.is_direct_messages:
        return entry.model_copy(update={"thread_id": None, "reply_to": None})
    if entry.thread_root and entry.reply_to and "to be replied not found" in reason:
        return entry.model_copy(update={"reply_to": None})
    if entry.instead:
        cleared_fields = dict.fromkeys(("target", "attachment", "instead"))
        return entry.model_copy(
            update=cleared_fields | {"method": "sendMessage", "params": entry.instead}
        )
    return None


def build_substitutes(entry: OutboxEntry, default_language: str) -> list[OutboxEntry]:
    """Return the text of `entry` without styles or buttons, and then a notice of its loss.

    Returns no substitutes for an entry that is not a new message or the edit of an inline one.
    """
    if entry.method != "sendMessage" and "inline_message_id" not in entry.params:
        return []
    params = {name: value for name, value in entry.params.items() if name != "reply_markup"}
    # `code` entities suppress auto-linking.
    entities = [entity for entity in params.get("entities", []) if entity["type"] == "code"]
    notice = str(Translator(entry.language or default_language)("message-rejected"))
    return [
        entry.model_copy(update={"params": params | {"entities": entities}, "reply_to": None}),
        entry.model_copy(
            update={
                "params": params | {"text": notice, "entities": []},
                "reply_to": None,
                "name": None,
            }
        ),
    ]
