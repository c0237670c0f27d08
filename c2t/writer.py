"""The public API: `Writer` loads models lazily and generates stories.

This module must not import torch: only the local backend needs it.
"""

import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from c2t.decoding.config import RequestConfig
from c2t.engine.handle import StoryHandle
from c2t.errors import Refusal
from c2t.lessons.questions import add_questions
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.options import Options
from c2t.parsing import detect_storyline_language, parse_request
from c2t.parsing.decks import resample_deck
from c2t.parsing.length import convert_length_to_tokens
from c2t.parsing.results import OptionOverrides
from c2t.parsing.storyline import Storyline, has_pipe, normalize_input
from c2t.safety import check_request_safety
from c2t.settings import Settings
from c2t.story import Story, join_parts

if TYPE_CHECKING:
    from c2t.local_backend import DecodingMethod, LocalBackend
    from c2t.models.loader import ModelLoader
    from c2t.models.model_pair import ModelPair
    from c2t.remote.backend import RemoteBackend


class Writer:
    """Generates stories. Thread-safe: concurrent requests are batched together.

    Settings come from the environment, and keyword arguments override them: `Writer(device="cpu")`.
    With `llm_base_url` and `llm_model`, a remote model writes, and the device is not selected until
    a local model is needed.
    """

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        self.settings = (
            settings.copy_with_overrides(**overrides) if settings else Settings.load(**overrides)
        )
        self.device, self.batch = self.settings.device, self.settings.llm_concurrency
        self.remote: RemoteBackend | None = None
        self.fallback_loader: Callable[[str], object] | None = None
        """If set, replaces `load` when the remote backend needs the local models."""
        self._local_backend: LocalBackend | None = None
        self._local_backend_lock = threading.Lock()
        if self.settings.llm_base_url:
            from c2t.remote import backend

            self.remote = backend.RemoteBackend(self.settings, self._load_fallback_backend)
        else:
            self.batch = self._get_local_backend().max_batch_size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(
        self,
        request: str | Storyline = "",
        *,
        language: str | None = None,
        seed: int | None = None,
        after: Story | str | Sequence[Story | str] = (),
        ends: bool | None = None,
        words: int = 0,
        minutes: float = 0,
        **options: Any,
    ) -> Story:
        """Generate one story: `write("prompt | a; b", lambda0=0.3, top_k=10)`.

        With `after`, generate the next part of that story or sequence of parts; `request` may then
        be sentences, `| phrases`, both or empty. `ends=False` generates no ending, so that another
        part can follow. `words` or `minutes` (of reading aloud) sets the length.
        """
        parts = [after] if isinstance(after, Story | str) else after
        past = join_parts(part if isinstance(part, str) else part.text for part in parts)
        overrides = OptionOverrides()
        if isinstance(request, str) and past and not has_pipe(request):
            request = Storyline(normalize_input(request))
        elif isinstance(request, str):
            parsed_request = resample_deck(parse_request(request, self.settings.languages[0]), seed)
            request = parsed_request.storyline
            language = language or (None if past else parsed_request.language)
            overrides = parsed_request
        request = replace(request, ends=request.ends if ends is None else ends)
        if past:
            request = request.with_previous_parts([past])
        if words or minutes:
            language = language or detect_storyline_language(request, self.settings.languages[0])
            token_count = convert_length_to_tokens(language, words, minutes)
            overrides = replace(overrides, token_count=token_count)
        default_options = Options().for_later_part(len(request.phrases)) if past else Options()
        final_options = replace(overrides.apply_to(default_options), **options)
        language = language or detect_storyline_language(request, self.settings.languages[0])
        handle = self.submit(request, final_options, language=language, seed=seed)
        try:
            story = handle.result()
        finally:
            handle.stop()
        return add_questions(self, story, final_options.questions, language=language)

    def submit(
        self,
        storyline: Storyline,
        options: Options | None = None,
        *,
        language: str | None = None,
        seed: int | None = None,
        method: "DecodingMethod | None" = None,
    ) -> StoryHandle:
        """Submit a request and return its handle, blocking only to load the language's models.

        `method` is a custom decoding generator function that overrides `options.method`.
        """
        check_request_safety(storyline)
        options = options or Options()
        language = language or detect_storyline_language(storyline, self.settings.languages[0])
        seed = secrets.randbelow(2**31) if seed is None else seed
        if self.remote and not method and not options.requires_local_models:
            self._check_language(language)
            config = RequestConfig(storyline, options, storyline.get_language(language))
            return self.remote.submit(config, seed)
        return self._get_local_backend().submit(storyline, options, language, seed, method)

    def score_choices(
        self, messages: Sequence[ChatMessage], choices: Sequence[str], *, language: str
    ) -> list[float] | None:
        """Return the log-probability of each of `choices` as the response to `messages`.

        Returns None if the language's causal LM is not a chat model. A remote model's choice gets 0
        and the others -6, and the result is None if it selects none.
        """
        return self._get_chat_backend(language).score_choices(messages, choices, language=language)

    def complete(
        self, messages: Sequence[ChatMessage], *, language: str, max_tokens: int
    ) -> str | None:
        """Return the unfiltered greedy response to `messages`, or None without a chat model."""
        backend = self._get_chat_backend(language)
        return backend.complete(messages, language=language, max_tokens=max_tokens)

    def load(self, language: str) -> "ModelPair":
        """Load and return the model pair for `language`, downloading it if necessary."""
        return self._get_local_backend().load(language)

    def close(self) -> None:
        """Stop all unfinished requests and block until they have finished."""
        for backend in (self.remote, self._local_backend):
            if backend:
                backend.close()

    def _check_language(self, language: str) -> None:
        if language not in self.settings.languages:
            raise Refusal("language-off", language=language)

    def _get_chat_backend(self, language: str) -> "RemoteBackend | LocalBackend":
        self._check_language(language)
        return self.remote or self._get_local_backend()

    def _load_fallback_backend(self, language: str) -> "LocalBackend":
        (self.fallback_loader or self.load)(language)
        return self._get_local_backend()

    def _get_local_backend(self) -> "LocalBackend":
        with self._local_backend_lock:
            if not self._local_backend:
                from c2t.local_backend import LocalBackend

                backend = self._local_backend = LocalBackend(self._create_loader(self.settings))
                self.settings, self.device = backend.settings, backend.device
            return self._local_backend

    def _create_loader(self, settings: Settings) -> "ModelLoader":
        from c2t.models.loader import ModelLoader

        return ModelLoader(settings)
