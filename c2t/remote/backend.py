"""Runs a `Writer`'s requests on the remote model, and on the local models when it fails."""

import asyncio
import logging
import threading
import weakref
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

from c2t.decoding.config import RequestConfig
from c2t.engine.handle import StoryHandle
from c2t.errors import RemoteError
from c2t.languages import get_language
from c2t.languages.text import WORD
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.options import Options
from c2t.parsing.storyline import Storyline
from c2t.remote import chat_tasks
from c2t.remote.client import ChatClient, EmptyResponseError, RefusedError
from c2t.remote.generation import RemoteGeneration
from c2t.settings import Settings
from c2t.story import Story

if TYPE_CHECKING:
    from c2t.local_backend import LocalBackend

log = logging.getLogger(__name__)


LocalBackendProvider = Callable[[str], "LocalBackend"]
"""Returns the local backend for a language code. It may block to load the models."""


class RemoteHandle(StoryHandle):
    """A future for one remotely generated story."""

    def __init__(self, generation: RemoteGeneration) -> None:
        super().__init__(generation.config, generation.seed)
        self.generation = generation
        self.cancel_task: Callable[[], object] = lambda: None
        self.local_handle: StoryHandle | None = None
        """The latest local request: an insertion, or the whole story if `is_fallback`."""
        self.is_fallback = False

    @property
    def text(self) -> str:
        if not self.is_fallback:
            return self.generation.text
        return self.local_handle.text if self.local_handle else self._config.storyline.prompt

    def stop(self) -> None:
        super().stop()
        self.cancel_task()
        if self.local_handle:
            self.local_handle.stop()

    def _build_result(self) -> Story:
        if self.is_fallback and self.local_handle and self.local_handle.wait(0):
            return self.local_handle.result()
        text, generation, config = self.text, self.generation, self._config
        word_count = len(WORD.findall(text, len(config.storyline.prompt)))
        token_count = round(config.language.prompt_templates.convert_to_tokens(word_count))
        return self._build_story(
            text, generation.get_placed_phrases(text), token_count, generation.title
        )


class RemoteBackend:
    """Runs requests on the remote model, on one background event loop. Thread-safe."""

    def __init__(self, settings: Settings, get_local_backend: LocalBackendProvider) -> None:
        self._client = ChatClient(settings)
        self._get_local_backend = get_local_backend
        # Limits concurrent stories, not requests, so that a repair request never queues behind the
        # waiting drafts.
        self._semaphore = asyncio.Semaphore(settings.llm_concurrency)
        self._handles: set[RemoteHandle] = set()
        self._locally_loaded_languages: set[str] = set()
        self.last_error = ""
        """Why the latest request fell back to the local models, or "" if it did not."""
        self.fallback_count = 0
        """Number of stories that the local models wrote because of a `RemoteError`."""
        self._loop = loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, name="c2t-remote", daemon=True).start()
        weakref.finalize(self, loop.call_soon_threadsafe, loop.stop)

    @property
    def is_waiting_for_server(self) -> bool:
        return self._client.pending_count > 0

    def submit(self, config: RequestConfig, seed: int) -> RemoteHandle:
        handle = RemoteHandle(RemoteGeneration(self._client, config, seed))
        self._handles.add(handle)
        self._loop.call_soon_threadsafe(self._start_task, handle)
        return handle

    def score_choices(
        self, messages: Sequence[ChatMessage], choices: Sequence[str], *, language: str
    ) -> list[float] | None:
        return self._run_chat_task(
            chat_tasks.score_choices(self._client, messages, choices, get_language(language)),
            lambda: self._get_local_backend(language).score_choices(
                messages, choices, language=language
            ),
        )

    def complete(
        self, messages: Sequence[ChatMessage], *, language: str, max_tokens: int
    ) -> str | None:
        """Return a remote completion, or on failure a local one if its models are loaded."""

        def complete_locally() -> str | None:
            if language not in self._locally_loaded_languages:
                return None
            backend = self._get_local_backend(language)
            return backend.complete(messages, language=language, max_tokens=max_tokens)

        return self._run_chat_task(
            chat_tasks.complete_line(self._client, messages, max_tokens, get_language(language)),
            complete_locally,
        )

    def close(self) -> None:
        """Stop all unfinished stories and block until they have finished."""
        handles = list(self._handles)
        for handle in handles:
            handle.stop()
        for handle in handles:
            handle.wait()

    def _run_chat_task[T](
        self, request: Coroutine[Any, Any, T], run_locally: Callable[[], T | None]
    ) -> T | None:
        try:
            result = asyncio.run_coroutine_threadsafe(request, self._loop).result()
        except (RefusedError, EmptyResponseError):
            return None
        except RemoteError as error:
            self._record_error(error)
            return run_locally()
        self.last_error = ""
        return result

    def _start_task(self, handle: RemoteHandle) -> None:
        def finish_handle(task: asyncio.Task[None]) -> None:
            self._handles.discard(handle)
            if not task.cancelled() and isinstance(error := task.exception(), Exception):
                handle.set_exception(error)
            else:
                handle.finish()

        task = self._loop.create_task(self._generate_story(handle))
        task.add_done_callback(finish_handle)
        handle.cancel_task = lambda: self._loop.call_soon_threadsafe(task.cancel)
        if handle.stopped:
            task.cancel()

    async def _generate_story(self, handle: RemoteHandle) -> None:
        generation = handle.generation
        storyline, options = generation.config.storyline, generation.config.options
        try:
            async with self._semaphore:
                handle.start_timer()
                await chat_tasks.screen_request(
                    self._client,
                    storyline,
                    generation.config.options.style,
                    generation.config.language,
                )
                draft = await generation.generate_draft()
        except RemoteError as error:
            self._record_error(error)
            self.fallback_count += 1
            handle.is_fallback = True
            await self._generate_locally(handle, storyline, options)
            return
        self.last_error = ""
        await generation.insert_missing_phrases(draft, partial(self._generate_locally, handle))
        if storyline.titled:
            await generation.generate_title()

    async def _generate_locally(
        self, handle: RemoteHandle, storyline: Storyline, options: Options
    ) -> Story:
        future: Future[Story] = Future()
        language, seed = handle.generation.config.language.code, handle.generation.seed

        def run_request() -> None:
            try:
                backend = self._get_local_backend(language)
                self._locally_loaded_languages.add(language)
                handle.local_handle = backend.submit(
                    storyline, options, language, seed, is_screened=not handle.is_fallback
                )
                if handle.stopped:
                    handle.local_handle.stop()
                future.set_result(handle.local_handle.result())
            except Exception as error:
                future.set_exception(error)

        future.set_running_or_notify_cancel()
        # Not `asyncio.to_thread`: the interpreter would wait at exit for a model download.
        threading.Thread(target=run_request, daemon=True).start()
        return await asyncio.wrap_future(future)

    def _record_error(self, error: RemoteError) -> None:
        self.last_error = str(error)
        log.warning("Remote model: %s. The local model takes the request.", error)
