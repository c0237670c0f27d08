"""The transactional outbox. Entries are sent once, in order, after the context is committed."""

from collections.abc import Sequence
from typing import Any

from aiogram.filters.callback_data import CallbackData
from aiogram.types import CallbackQuery, InlineKeyboardButton, InlineQuery, Message

from bot.framework.events import EventOrigin
from bot.storage.outbox_entries import Attachment, OutboxEntry, SentMessage
from bot.storage.records import RecordStore
from bot.text.formatted_text import FormattedText, Span, to_formatted_text, truncate_text
from bot.text.i18n import Translator
from bot.text.splitting import MAX_CAPTION_LENGTH, MAX_MESSAGE_LENGTH, MessageChunk, split_message

Text = FormattedText | str
Keyboard = Sequence[Sequence[InlineKeyboardButton]]
# A message id, or the `name` that the message was sent with. Names expire after three days.
MessageRef = int | str

_MAX_ALERT_LENGTH = 200
_MAX_BUTTON_LENGTH = 64
_MAX_DRAFT_LENGTH = 2000  # code points, so at most 4,000 UTF-16 units


def build_button(label: Text, data: CallbackData) -> InlineKeyboardButton:
    return InlineKeyboardButton(
        text=truncate_text(str(label), _MAX_BUTTON_LENGTH), callback_data=data.pack()
    )


def build_link_button(label: Text, url: str) -> InlineKeyboardButton:
    return InlineKeyboardButton(text=truncate_text(str(label), _MAX_BUTTON_LENGTH), url=url)


class Outbox:
    def __init__(
        self,
        origin: EventOrigin,
        records: RecordStore,
        username: str,
        entries: list[OutboxEntry] | None = None,
    ) -> None:
        self._origin = origin
        self._records = records
        self._username = username
        self.entries = [] if entries is None else entries

    def bind_chat(self, chat_id: int, thread_id: int | None = None) -> Outbox:
        """Return an outbox for `chat_id`, such as a player's private chat, sharing `entries`."""
        origin = self._origin.copy_for_chat(chat_id, chat_id, thread_id)
        return Outbox(origin, self._records, self._username, self.entries)

    def set_thread_root(self, thread_root: int | None) -> None:
        self._origin = self._origin.model_copy(update={"thread_root": thread_root})

    def set_language(self, language: str) -> None:
        self._origin = self._origin.model_copy(update={"language": language})

    def send_message(
        self,
        text: Text,
        keyboard: Keyboard = (),
        *,
        name: str | None = None,
        reply_to: MessageRef | None = None,
    ) -> None:
        """Send `text`, split if too long. The last message gets `keyboard` and `name`."""
        self._send_chunks(split_message(self._add_command_mentions(text)), keyboard, name, reply_to)

    def send_question(
        self, text: Text, keyboard: Keyboard, *, name: str, reply_to: int | None
    ) -> None:
        """Send `text`, with `force_reply` in a group, where the bot receives only replies.

        An older Bot API server ignores `force_reply` on an inline keyboard.
        """
        self.send_message(text, keyboard, name=name, reply_to=reply_to)
        if self._origin.chat_id < 0:
            # `selective` restricts `force_reply` to the sender of `reply_to`. An inline keyboard
            # has no such field.
            markup = self.entries[-1].params.setdefault(
                "reply_markup", {"selective": True} if self.entries[-1].reply_to else {}
            )
            markup["force_reply"] = True

    def edit_message(
        self,
        message: MessageRef,
        text: Text,
        keyboard: Keyboard = (),
        *,
        resend: bool = False,
        reply_to: MessageRef | None = None,
    ) -> None:
        """Replace the text and keyboard of `message`. With `resend`, send a new one on failure.

        Edits of one message that are queued behind the chat's rate limit are coalesced into the
        last.
        """
        first, *rest = split_message(self._add_command_mentions(text))
        name = message if isinstance(message, str) else None
        params = _build_text_params(first) | _build_markup_params(() if rest else keyboard)
        entry_fields = {"name": name, "instead": params if resend else None, "reply_to": reply_to}
        self._enqueue_entry("editMessageText", params, target=message, **entry_fields)
        self._send_chunks(rest, keyboard, name, None)

    def set_keyboard(self, message: MessageRef, keyboard: Keyboard = ()) -> None:
        self._enqueue_entry(
            "editMessageReplyMarkup", _build_markup_params(keyboard), target=message
        )

    def delete_message(self, message: MessageRef) -> None:
        self._enqueue_entry("deleteMessage", {}, target=message)

    def set_reaction(self, message_id: int, emoji: str) -> None:
        """Set a reaction on `message_id`. `emoji` must be one of Telegram's reaction emoji."""
        reaction = [{"type": "emoji", "emoji": emoji}]
        self._enqueue_entry("setMessageReaction", {"reaction": reaction}, target=message_id)

    def send_photo(
        self,
        png: bytes,
        caption: Text = "",
        keyboard: Keyboard = (),
        *,
        name: str | None = None,
        reply_to: MessageRef | None = None,
    ) -> None:
        attachment = Attachment(field="photo", filename="picture.png", content=png)
        self._send_attachment(
            "sendPhoto", attachment, caption, keyboard, name=name, reply_to=reply_to
        )

    def send_document(
        self,
        filename: str,
        content: bytes,
        caption: Text = "",
        keyboard: Keyboard = (),
        *,
        name: str | None = None,
        reply_to: MessageRef | None = None,
    ) -> None:
        attachment = Attachment(field="document", filename=filename, content=content)
        self._send_attachment(
            "sendDocument", attachment, caption, keyboard, name=name, reply_to=reply_to
        )

    def send_draft(self, draft_id: int, text: Text) -> None:
        """Show the end of the partial `text` as a draft with a Stop button. Private chats only."""
        for chunk in split_message(_truncate_start(to_formatted_text(text)))[-1:]:
            params = {"text": chunk.text, "entities": chunk.entities}
            self._enqueue_entry(
                "sendMessageDraft", params | {"draft_id": draft_id, "can_stop": True}
            )

    def edit_inline_message(
        self, inline_message_id: str, text: Text, keyboard: Keyboard = ()
    ) -> None:
        """Edit a message posted in inline mode. `text` is truncated to the message limit."""
        params = _build_text_params(
            _truncate_to_chunk(text, MAX_MESSAGE_LENGTH)
        ) | _build_markup_params(keyboard)
        params["inline_message_id"] = inline_message_id
        self.entries.append(
            OutboxEntry(method="editMessageText", params=params, language=self._origin.language)
        )

    def answer_callback_query(
        self,
        callback_query: CallbackQuery,
        text: Text = "",
        *,
        alert: bool = False,
        url: str | None = None,
    ) -> None:
        """Answer `callback_query`, visibly only to its sender. `url` may be a deep link."""
        params = {
            "text": _truncate_utf16(str(text), _MAX_ALERT_LENGTH),
            "show_alert": alert,
            "url": url,
        }
        params["callback_query_id"] = callback_query.id
        self.entries.append(OutboxEntry(method="answerCallbackQuery", params=params))

    def answer_inline_query(
        self, query: InlineQuery, articles: list[dict[str, Any]], hint: Text = ""
    ) -> None:
        """Answer `query` with `articles`. `hint` labels a button above them that opens the help."""
        params = {"results": articles, "cache_time": 0, "is_personal": True}
        if hint:
            params["button"] = {"text": str(hint), "start_parameter": "help"}
        params["inline_query_id"] = query.id
        self.entries.append(OutboxEntry(method="answerInlineQuery", params=params))

    @property
    def has_query_answer(self) -> bool:
        return any(call.is_query_answer for call in self.entries)

    async def get_message_name(self, message: Message | None) -> str | None:
        """Return the `name` that the bot sent `message` with, or None."""
        if message is None:
            return None
        id_name = SentMessage.build_id_name(message.chat.id, message.message_id)
        sent = await self._records.load(SentMessage, id_name, chat_id=self._origin.chat_id)
        return sent.name if sent else None

    def _add_command_mentions(self, text: Text) -> FormattedText:
        """In groups, append `@username` to each command inside a code span of `text`.

        A copied command without it reaches only the bot that posted last. Auto-linked commands need
        no suffix, since Telegram clients add it on tap.
        """
        text = to_formatted_text(text)
        if self._origin.chat_id > 0:
            return text
        code_spans = [span for span in text.spans if span.style == "code"]
        for command in sorted(text.spans, key=lambda span: -span.end):
            is_in_code_span = any(code.start <= command.start < code.end for code in code_spans)
            if (
                command.style == "command"
                and is_in_code_span
                and text.text[command.end :][:1] != "@"
            ):
                text = _insert_text(text, command.end, f"@{self._username}")
        return text

    def _send_chunks(
        self,
        chunks: list[MessageChunk],
        keyboard: Keyboard,
        name: str | None,
        reply_to: MessageRef | None,
    ) -> None:
        for number, chunk in enumerate(chunks, 1):
            params = _build_text_params(chunk) | _build_markup_params(
                keyboard if number == len(chunks) else ()
            )
            self._enqueue_entry(
                "sendMessage", params, name=name, reply_to=reply_to if number == 1 else None
            )

    def _send_attachment(
        self,
        method: str,
        attachment: Attachment,
        caption: Text,
        keyboard: Keyboard,
        **entry_fields: Any,
    ) -> None:
        params = _build_markup_params(keyboard)
        if str(caption).strip():
            chunk = _truncate_to_chunk(caption, MAX_CAPTION_LENGTH)
            params |= {"caption": chunk.text, "caption_entities": chunk.entities}
        # Fallback for groups that permit text messages but not files.
        fallback_text = (
            to_formatted_text(caption) + "\n\n" + Translator(self._origin.language)("file-refused")
        )
        fallback_params = _build_text_params(
            _truncate_to_chunk(fallback_text, MAX_MESSAGE_LENGTH)
        ) | _build_markup_params(keyboard)
        self._enqueue_entry(
            method, params, attachment=attachment, instead=fallback_params, **entry_fields
        )

    def _enqueue_entry(self, method: str, params: dict[str, Any], **entry_fields: Any) -> None:
        destination = self._origin.model_dump(exclude={"user_id"})
        self.entries.append(
            OutboxEntry(method=method, params=params, **destination, **entry_fields)
        )


def build_inline_article(
    result_id: str, title: Text, description: Text, text: Text, keyboard: Keyboard = ()
) -> dict[str, Any]:
    """Build an inline query result. It is editable after posting only if it has a `keyboard`."""
    content = _build_text_params(_truncate_to_chunk(text, MAX_MESSAGE_LENGTH))
    content["message_text"] = content.pop("text")
    labels = {"title": str(title), "description": str(description)}
    return {"type": "article", "id": result_id, "input_message_content": content} | (
        labels | _build_markup_params(keyboard)
    )


def _build_text_params(chunk: MessageChunk) -> dict[str, Any]:
    no_preview = {"is_disabled": True}
    return {"text": chunk.text, "entities": chunk.entities, "link_preview_options": no_preview}


def _build_markup_params(keyboard: Keyboard) -> dict[str, Any]:
    rows = [
        [keyboard_button.model_dump(exclude_none=True) for keyboard_button in row]
        for row in keyboard
        if row
    ]
    return {"reply_markup": {"inline_keyboard": rows}} if rows else {}


def _truncate_to_chunk(text: Text, limit: int) -> MessageChunk:
    first, *rest = split_message(to_formatted_text(text), limit - 2)
    return MessageChunk(first.text + " …", first.entities) if rest else first


def _insert_text(text: FormattedText, offset: int, insertion: str) -> FormattedText:
    """Insert `insertion` into `text` at `offset`, with the styles of the preceding character."""
    spans = (
        Span(
            style,
            start + len(insertion) * (start >= offset),
            end + len(insertion) * (end >= offset),
        )
        for style, start, end in text.spans
    )
    return FormattedText(text.text[:offset] + insertion + text.text[offset:], tuple(spans))


def _truncate_start(text: FormattedText) -> FormattedText:
    return (
        text if len(text) <= _MAX_DRAFT_LENGTH else "…" + text.slice(len(text) - _MAX_DRAFT_LENGTH)
    )


def _truncate_utf16(text: str, max_units: int) -> str:
    encoded = text.encode("utf-16-le")
    if len(encoded) <= 2 * max_units:
        return text
    return encoded[: 2 * (max_units - 1)].decode("utf-16-le", "ignore") + "…"
