"""A fake Telegram Bot API: a local HTTP server that enforces Telegram's limits."""

import asyncio
import itertools
import json
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

from tests.support.api_limits import (
    REACTIONS,
    ApiError,
    ApiRateLimiter,
    build_bad_request_error,
    check_keyboard,
    check_text,
    count_utf16_units,
)
from tests.support.chats import FakeMessage
from tests.support.documents import DocumentsMixin

USERNAME = "story_test_bot"
NO_RESPONSE = "silence"
_TEXT_FIELDS = {"text", "caption", "url", "secret_token", "language_code", "parse_mode"}
_TEXT_FIELDS |= {"description", "inline_query_placeholder"}


@dataclass
class RawResponse:
    status: int
    body: bytes


@dataclass
class InjectedFault:
    """Makes the next `times` calls of `method` (any method if None) fail with `result`.

    `result` is an `ApiError`, `NO_RESPONSE`, or a `RawResponse` that simulates a gateway.
    """

    result: object
    method: str | None = None
    chat_id: int | None = None
    times: float = 1


class FakeBotApi(DocumentsMixin):
    def __init__(self, bot_id=42, *, speed=1):
        """`speed` is a multiplier for all rate limits."""
        self.token = f"{bot_id}:secret-token-for-tests"
        self.me = {"id": bot_id, "is_bot": True, "first_name": "Story", "username": USERNAME}
        self.revoked = False
        self.chats = {}
        self.inline_messages = {}
        self.answers = {}
        self.menus = {}
        self.descriptions = {}
        self.bot_settings = {}
        self.webhook = None
        self.faults = []
        self.calls = Counter()
        self.api_violations = []
        self.unconfirmed_updates = []
        self.polled = asyncio.Event()
        self.ids = itertools.count(1)
        self._rate_limiter = ApiRateLimiter(speed)
        self._update_event = asyncio.Event()
        self._poller = None
        self._allowed_updates = None

    async def __aenter__(self):
        application = web.Application(client_max_size=50 * 2**20)
        application.router.add_post("/bot{token}/{method}", self._handle_request)
        self.register_download_route(application)
        self._runner = web.AppRunner(
            application, access_log=None, shutdown_timeout=0.01, handler_cancellation=True
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def enqueue_update(self, update_type, payload):
        """Enqueue an update, unless `allowed_updates` excludes `update_type`."""
        update = {"update_id": next(self.ids), update_type: payload}
        if self._allowed_updates is None or update_type in self._allowed_updates:
            self.enqueue_raw_update(update)
        return update

    def enqueue_raw_update(self, update):
        self.unconfirmed_updates.append(update)
        self._update_event.set()

    def serialize_message(self, message, *, with_reply=True):
        payload = {
            "message_id": message.id,
            "date": int(time.time()),
            "chat": message.chat.to_chat_json(),
        }
        payload |= (
            message.sender.build_sender_fields(message.chat)
            if message.sender
            else {"from": self.me}
        )
        payload |= {"text": message.text} if message.text else {}
        if message.from_channel:
            payload["is_automatic_forward"] = True
        if message.keyboard:
            payload["reply_markup"] = {"inline_keyboard": message.keyboard}
        is_forum_message = message.topic and not message.chat.is_direct_messages
        if message.chat.is_direct_messages:
            payload["direct_messages_topic"] = {"topic_id": message.topic}
        if is_forum_message:
            payload |= {"message_thread_id": message.topic, "is_topic_message": True}
        if message.reply_to and with_reply:
            payload["reply_to_message"] = self.serialize_message(message.reply_to, with_reply=False)
            if message.chat.type == "supergroup":
                payload.setdefault("message_thread_id", message.thread_root.id)
        # Telegram represents a topic message as a reply to the topic's creation message.
        elif is_forum_message and with_reply:
            topic_fields = {
                "forum_topic_created": {"name": "Topic", "icon_color": 0},
                "from": self.me,
            }
            topic_message = {"message_id": message.topic, "date": 1, "chat": payload["chat"]}
            payload["reply_to_message"] = topic_message | topic_fields
        return payload

    async def _handle_request(self, request):
        method = request.match_info["method"]
        params = {
            name: _decode_parameter(name, value) for name, value in (await request.post()).items()
        }
        self.calls[method] += 1
        try:
            if request.match_info["token"] != self.token or self.revoked:
                raise ApiError(401, "Unauthorized", is_violation=False)
            if raw_response := await self._apply_injected_fault(method, params):
                return web.Response(status=raw_response.status, body=raw_response.body)
            if "parse_mode" in params:
                raise build_bad_request_error("parse_mode would override the entities")
            if not hasattr(self, f"_{method}"):
                raise ApiError(404, "Not Found")
            return web.json_response(
                {"ok": True, "result": await getattr(self, f"_{method}")(params)}
            )
        except ApiError as error:
            if error.is_violation:
                self.api_violations.append(f"{method}: {error.description}")
            if error.status == 502:
                return web.Response(status=502, text="<html>Bad Gateway</html>")
            body = {"ok": False, "error_code": error.status, "description": error.description}
            return web.json_response(body | {"parameters": error.parameters}, status=error.status)

    async def _apply_injected_fault(self, method, params):
        for fault in self.faults:
            matches = fault.method in (None, method) and fault.chat_id in (
                None,
                params.get("chat_id"),
            )
            if matches and fault.times > 0:
                fault.times -= 1
                if fault.result == NO_RESPONSE:
                    await asyncio.Future()
                if isinstance(fault.result, RawResponse):
                    return fault.result
                fault.result.is_violation = False
                raise fault.result.with_traceback(None)
        return None

    def _resolve_chat(self, params):
        chat = self.chats.get(params["chat_id"])
        if chat is None:
            raise build_bad_request_error("chat not found")
        if chat.id != params["chat_id"]:
            description = "group chat was upgraded to a supergroup chat"
            raise build_bad_request_error(
                description, is_violation=False, migrate_to_chat_id=chat.id
            )
        if chat.blocked:
            raise ApiError(403, "Forbidden: bot was blocked by the user", is_violation=False)
        return chat

    def _resolve_message(self, params, action):
        if "inline_message_id" in params:
            return self.inline_messages[params["inline_message_id"]]
        message = self._resolve_chat(params).messages_by_id.get(params["message_id"])
        if message is None or message.deleted:
            raise build_bad_request_error(
                f"message to {action} not found", is_violation=message is None
            )
        if message.sender and action != "react":
            raise build_bad_request_error(f"message can't be {action}ed")
        return message

    def _store_message(self, params, text, entities, file=None):
        chat = self._resolve_chat(params)
        keyboard = check_keyboard(params.get("reply_markup"))
        # Telegram ignores `message_thread_id` outside forums.
        topic = params.get("message_thread_id") if chat.forum else None
        if chat.is_direct_messages and not (topic := params.get("direct_messages_topic_id")):
            raise build_bad_request_error("channel direct messages topic must be specified")
        reply = params.get("reply_parameters", {})
        replied = chat.messages_by_id.get(reply.get("message_id"))
        if reply and (not replied or replied.deleted):
            if not reply.get("allow_sending_without_reply"):
                raise build_bad_request_error(
                    "message to be replied not found", is_violation=not replied
                )
            replied = None
        self._rate_limiter.count_message(chat.id)
        details = {"entities": entities, "keyboard": keyboard, "topic": topic, "file": file}
        details["force_reply"] = params.get("reply_markup", {}).get("force_reply", False)
        return self.serialize_message(chat.append_message(text, reply_to=replied, **details))

    def _edit_message(self, params, message, text, entities):
        keyboard = check_keyboard(params.get("reply_markup"))
        self._rate_limiter.count_message(message.chat.id if message.chat else message.id)
        if (text, entities, keyboard) == (message.text, message.entities, message.keyboard):
            raise build_bad_request_error("message is not modified", is_violation=False)
        message.edit_history.append(message.text)
        message.text, message.entities, message.keyboard = text, entities, keyboard
        return self.serialize_message(message) if message.chat else True

    async def _getMe(self, params):
        return self.me

    async def _getUpdates(self, params):
        if self.webhook:
            raise ApiError(409, "Conflict: can't use getUpdates method while webhook is active")
        self._allowed_updates = params.get("allowed_updates", self._allowed_updates)
        offset = params.get("offset", 0)
        self.unconfirmed_updates = [
            update for update in self.unconfirmed_updates if update["update_id"] >= offset
        ]
        poller = self._poller = object()
        self._update_event.set()  # Terminates any earlier long poll.
        self._update_event = update_event = asyncio.Event()
        self.polled.set()
        if not self.unconfirmed_updates:
            with suppress(TimeoutError):
                await asyncio.wait_for(update_event.wait(), params.get("timeout", 0))
        if poller is not self._poller:
            raise ApiError(
                409, "Conflict: terminated by other getUpdates request", is_violation=False
            )
        return self.unconfirmed_updates[:100]

    async def _setWebhook(self, params):
        self.webhook = params
        return True

    async def _deleteWebhook(self, params):
        self.webhook = None
        return True

    async def _setMyCommands(self, params):
        for command in params["commands"]:
            if not 1 <= len(command["description"]) <= 256:
                raise build_bad_request_error("command description is invalid")
        self.menus[params["scope"]["type"], params.get("language_code")] = params["commands"]
        return True

    async def _getMyDescription(self, params):
        return {"description": self.descriptions.get(params.get("language_code"), "")}

    async def _setMyDescription(self, params):
        if len(params["description"]) > 512:
            raise build_bad_request_error("BOT_DESC_INVALID")
        self.descriptions[params.get("language_code")] = params["description"]
        return True

    async def _setMySettings(self, params):
        self.bot_settings |= params
        return True

    async def _getChat(self, params):
        chat = self._resolve_chat(params)
        is_linked = any(message.from_channel for message in chat.message_history)
        return chat.to_chat_json() | ({"linked_chat_id": -1} if is_linked else {})

    async def _getChatAdministrators(self, params):
        return [
            {"status": "creator", "user": {"id": admin.id, "is_bot": False, "first_name": "Admin"}}
            for admin in self._resolve_chat(params).admins
            if not admin.is_anonymous
        ]

    async def _getChatMember(self, params):
        """Report an anonymous admin as "left" unless the bot is an administrator."""
        chat, user_id = self._resolve_chat(params), params["user_id"]
        user = next((member for member in chat.members if member.id == user_id), None)
        if user is None or (user.is_anonymous and not chat.bot_is_admin):
            status = "left"
        else:
            status = "administrator" if user in chat.admins else "member"
        return {"status": status, "user": {"id": user_id, "is_bot": False, "first_name": "User"}}

    async def _sendMessage(self, params):
        text, entities = params.get("text", ""), params.get("entities", [])
        check_text(text, entities)
        return self._store_message(params, text, entities)

    async def _sendPhoto(self, params, field="photo"):
        text, entities = params.get("caption", ""), params.get("caption_entities", [])
        check_text(text, entities, 1024, may_be_blank=True)
        upload = params[params[field].removeprefix("attach://")]
        content = upload.file.read()
        if not content or (field == "photo" and not content.startswith(b"\x89PNG")):
            raise build_bad_request_error("IMAGE_PROCESS_FAILED")
        return self._store_message(params, text, entities, (upload.filename, content))

    async def _sendDocument(self, params):
        return await self._sendPhoto(params, "document")

    async def _sendMessageDraft(self, params):
        chat = self._resolve_chat(params)
        if chat.type != "private" or not 0 < params["draft_id"] < 2**31:
            raise build_bad_request_error("TEXTDRAFT_PEER_INVALID")
        text, entities = params.get("text", ""), params.get("entities", [])
        check_text(text, entities, may_be_blank=True)
        self._rate_limiter.count_draft(chat.id)
        chat.drafts.append(FakeMessage(chat, params["draft_id"], text, entities=entities))
        return True

    async def _editMessageText(self, params):
        text, entities = params.get("text", ""), params.get("entities", [])
        check_text(text, entities)
        return self._edit_message(params, self._resolve_message(params, "edit"), text, entities)

    async def _editMessageReplyMarkup(self, params):
        message = self._resolve_message(params, "edit")
        return self._edit_message(params, message, message.text, message.entities)

    async def _deleteMessage(self, params):
        self._resolve_message(params, "delete").deleted = True
        return True

    async def _setMessageReaction(self, params):
        emoji = params["reaction"][0]["emoji"]
        if emoji not in REACTIONS:
            raise build_bad_request_error("REACTION_INVALID")
        self._resolve_message(params, "react").reaction = emoji
        return True

    async def _answerCallbackQuery(self, params):
        if count_utf16_units(params.get("text", "")) > 200:
            raise build_bad_request_error("MESSAGE_TOO_LONG")
        return self._record_answer(params["callback_query_id"], params)

    async def _answerInlineQuery(self, params):
        for result in params.get("results", []):
            content = result["input_message_content"]
            check_text(content["message_text"], content.get("entities", []))
            check_keyboard(result.get("reply_markup"))
            if not 1 <= len(result["id"].encode()) <= 64:
                raise build_bad_request_error("RESULT_ID_INVALID")
        return self._record_answer(params["inline_query_id"], params)

    def _record_answer(self, query_id, params):
        if query_id in self.answers:
            raise build_bad_request_error(
                "query is too old or query ID is invalid", is_violation=False
            )
        self.answers[query_id] = params
        return True


def _decode_parameter(name, value):
    is_text = name in _TEXT_FIELDS or name.endswith(("query_id", "inline_message_id"))
    if is_text or not isinstance(value, str) or value.startswith("attach://"):
        return value
    return json.loads(value)
