"""Streaming chat completions, with retries, timeouts and a concurrency limit."""

import asyncio
import logging
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx2
import openai

from c2t.errors import RemoteError
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.remote.markup import strip_thinking
from c2t.settings import Settings

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
RETRY_DELAY_SECONDS = 0.5  # Initial retry delay, doubled after each attempt.
_MAX_RETRY_AFTER_SECONDS = 60
_TOTAL_TIMEOUT_RATIO = 10  # Limit for a whole response, relative to `llm_timeout`.
_CONTEXT_ERROR_PATTERN = re.compile(
    r"context.(?:length|size|window)|too (?:long|large|many tokens)|maximum.*tokens"
)
_LOOPBACK_HOST_PATTERN = re.compile(r"localhost|127(?:\.\d+){3}|::1")


class Completion(NamedTuple):
    text: str
    """The response without its thinking blocks."""
    is_truncated: bool


class TransientError(RemoteError):
    """An error that a retry may clear, after `retry_after` seconds if the server states them."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RemoteTimeoutError(TransientError):
    pass


class EmptyResponseError(TransientError):
    pass


class RefusedError(RemoteError):
    def __init__(self) -> None:
        super().__init__("the model refused the request")


class ContextLengthError(RemoteError):
    pass


class ChatClient:
    """A streaming client for one event loop. Errors omit the body, which may echo secrets."""

    def __init__(self, settings: Settings) -> None:
        assert settings.llm_base_url and settings.llm_model
        self._model, self._timeout = settings.llm_model, settings.llm_timeout
        self._semaphore = asyncio.Semaphore(settings.llm_concurrency)
        self._rejected_parameters: set[str] = set()
        self._is_unresponsive = False
        self.pending_count = 0
        """Number of unfinished `complete` calls."""
        self.reported_model = ""
        """The model name in the latest response. A single-model server ignores `llm_model`."""
        host = urlsplit(settings.llm_base_url).hostname or ""
        # OPENAI_LOG sets this logger's level on import.
        logging.getLogger("openai").setLevel(logging.WARNING)
        with _unset_openai_variables():
            self._client = openai.AsyncOpenAI(
                base_url=settings.llm_base_url,
                api_key=settings.llm_api_key.get_secret_value() if settings.llm_api_key else "none",
                max_retries=0,  # The `openai` client's retries do not cover a started stream.
                timeout=None,
                # A proxy that is set for model downloads must not receive loopback requests.
                http_client=httpx2.AsyncClient(
                    trust_env=not _LOOPBACK_HOST_PATTERN.fullmatch(host)
                ),
            )

    async def complete(
        self,
        messages: Sequence[ChatMessage],
        *,
        max_length: int,
        on_text: Callable[[str], None] = lambda _: None,
        **sampling: float,
    ) -> Completion:
        """Return the response to `messages`, truncated after about `max_length` characters.

        `on_text` receives the text so far. Raises `RemoteError` after at most `MAX_ATTEMPTS`.
        """
        self.pending_count += 1
        try:
            return await self._request_with_retries(messages, max_length, on_text, sampling)
        finally:
            self.pending_count -= 1

    async def aclose(self) -> None:
        await self._client.close()

    async def _request_with_retries(
        self,
        messages: Sequence[ChatMessage],
        max_length: int,
        on_text: Callable[[str], None],
        sampling: dict[str, float],
    ) -> Completion:
        attempt = 1
        while True:
            try:
                async with self._semaphore:
                    completion = await self._request_completion(
                        messages, max_length, on_text, sampling
                    )
            except TransientError as error:
                is_timeout = isinstance(error, RemoteTimeoutError)
                delay = error.retry_after or RETRY_DELAY_SECONDS * 2 ** (attempt - 1)
                # A timeout takes `llm_timeout` seconds, so it is not retried while
                # `_is_unresponsive` is set.
                is_last = attempt == MAX_ATTEMPTS or (is_timeout and self._is_unresponsive)
                if is_last or delay > _MAX_RETRY_AFTER_SECONDS:
                    self._is_unresponsive = is_timeout
                    raise
                log.info("Remote model: %s; retrying in %.1f s", error, delay)
                await asyncio.sleep(delay)
                attempt += 1
            else:
                self._is_unresponsive = False
                return completion

    async def _request_completion(
        self,
        messages: Sequence[ChatMessage],
        max_length: int,
        on_text: Callable[[str], None],
        sampling: dict[str, float],
    ) -> Completion:
        parameters = {name: sampling[name] for name in sampling.keys() - self._rejected_parameters}
        try:
            async with asyncio.timeout(_TOTAL_TIMEOUT_RATIO * self._timeout):
                return await self._stream_completion(messages, max_length, on_text, parameters)
        except (TimeoutError, openai.APITimeoutError):
            raise RemoteTimeoutError(
                f"the server timed out (C2T_LLM_TIMEOUT is {self._timeout:g} s)"
            ) from None
        except openai.APIStatusError as error:
            # Reasoning models reject `temperature`, and some servers reject `seed`.
            rejected = {name for name in parameters if name in error.message.lower()}
            if error.status_code not in (400, 422) or not rejected:
                raise self._convert_status_error(error) from None
            self._rejected_parameters |= rejected
            return await self._request_completion(messages, max_length, on_text, sampling)
        except (openai.APIConnectionError, httpx2.HTTPError, OSError):
            raise TransientError(
                "the connection failed. Check C2T_LLM_BASE_URL, and that the server is running"
            ) from None
        except openai.APIError as error:
            if _CONTEXT_ERROR_PATTERN.search(error.message.lower()):
                raise ContextLengthError("the request exceeds the model's context") from None
            raise TransientError("the server reported an error in its stream") from None
        # The `openai` client does not validate stream chunks.
        except (ValueError, TypeError, AttributeError):
            raise TransientError("the response is not a chat completion stream") from None

    async def _stream_completion(
        self,
        messages: Sequence[ChatMessage],
        max_length: int,
        on_text: Callable[[str], None],
        parameters: dict[str, Any],
    ) -> Completion:
        raw_text = text = ""
        chat: list[Any] = [{"role": role, "content": content} for role, content in messages]
        # No `max_tokens` is sent: the parameter's name differs between servers, and it would count
        # reasoning tokens.
        async with (
            asyncio.timeout(self._timeout) as idle_timeout,
            await self._client.chat.completions.create(
                model=self._model, messages=chat, stream=True, **parameters
            ) as stream,
        ):
            async for chunk in stream:
                idle_timeout.reschedule(asyncio.get_running_loop().time() + self._timeout)
                self.reported_model = chunk.model or self.reported_model
                if not chunk.choices:
                    continue
                delta, finish_reason = chunk.choices[0].delta, chunk.choices[0].finish_reason
                if finish_reason == "content_filter" or (delta and delta.refusal):
                    raise RefusedError
                if delta and delta.content:
                    raw_text += delta.content
                    on_text(text := strip_thinking(raw_text))
                if finish_reason and not text:
                    raise EmptyResponseError("the response is empty")
                if finish_reason or len(text) > max_length:
                    return Completion(text, finish_reason in (None, "length"))
        raise TransientError("the stream ended before the response was complete")

    def _convert_status_error(self, error: openai.APIStatusError) -> RemoteError:
        status, body = error.status_code, error.message.lower()
        if status in (401, 403) or (status == 400 and re.search("api.key", body)):
            return RemoteError(f"the server rejected C2T_LLM_API_KEY (HTTP {status})")
        if status == 413 or (status != 429 and _CONTEXT_ERROR_PATTERN.search(body)):
            return ContextLengthError(f"the request exceeds the model's context (HTTP {status})")
        if status in (408, 409, 429) or status >= 500:
            retry_after = _parse_retry_after(error.response.headers.get("retry-after", ""))
            return TransientError(f"the server returned HTTP {status}", retry_after)
        if "model" in body:
            return RemoteError(f"the server rejected C2T_LLM_MODEL {self._model!r} (HTTP {status})")
        return RemoteError(
            f"the server returned HTTP {status}. Check C2T_LLM_MODEL, "
            "and C2T_LLM_BASE_URL, which usually ends in /v1"
        )


def _parse_retry_after(value: str) -> float | None:
    """Return the delay in seconds. `value` is a number of seconds or an HTTP date."""
    if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", value):
        return float(value)
    with suppress(ValueError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return None


@contextmanager
def _unset_openai_variables() -> Iterator[None]:
    """Temporarily unset the `OPENAI_*` variables, which no `openai` argument disables."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)
