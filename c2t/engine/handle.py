"""Handles for engine requests in progress, such as the one that `Writer.submit` returns."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import TYPE_CHECKING

from c2t.decoding.config import RequestConfig
from c2t.decoding.model_calls import DecodingGenerator
from c2t.languages.matching import locate_phrases
from c2t.story import Story

if TYPE_CHECKING:
    from c2t.decoding.state import GenerationState


class RequestHandle[T](ABC):
    """A future for one engine request, with early stopping. Thread-safe."""

    def __init__(self) -> None:
        self.stopped = False
        self._start_time = time.perf_counter()
        self._future: Future[T] = Future()

    def stop(self) -> None:
        """Stop generation early. `result()` then returns the text generated so far."""
        self.stopped = True

    def wait(self, timeout: float | None = None) -> bool:
        """Block for up to `timeout` seconds, and return whether generation has finished."""
        return bool(wait([self._future], timeout).done)

    def result(self) -> T:
        """Block until generation finishes, and return the result or raise its exception."""
        return self._future.result()

    def start_timer(self) -> None:
        """Record when the request is first scheduled, so `Story.seconds` excludes queue time."""
        self._start_time = time.perf_counter()

    def set_exception(self, error: Exception) -> None:
        self._future.set_exception(error)

    def finish(self) -> None:
        try:
            self._future.set_result(self._build_result())
        except Exception as error:  # Must not propagate: other requests share the engine thread.
            self.set_exception(error)

    @abstractmethod
    def _build_result(self) -> T: ...


class TaskHandle[T](RequestHandle[T | None]):
    """A future for the return value of a decoding generator, or None if it was stopped."""

    _value: T | None = None

    def capture_result(self, generator: DecodingGenerator[T]) -> DecodingGenerator[None]:
        self._value = yield from generator

    def _build_result(self) -> T | None:
        return self._value


class StoryHandle(RequestHandle[Story]):
    """A future for one story, with streaming text."""

    def __init__(self, config: RequestConfig, seed: int) -> None:
        super().__init__()
        self._config = config
        self._seed = seed

    @property
    @abstractmethod
    def text(self) -> str:
        """The prompt plus the continuation so far."""

    def _build_story(
        self, text: str, placed_phrases: Mapping[int, bool], token_count: int, title: str
    ) -> Story:
        """Locate the phrases in `text`. `placed_phrases` is as in `GenerationState`."""
        config = self._config
        prompt, phrases = config.storyline.prompt, config.storyline.phrases
        phrase_order = list(range(len(phrases)))
        if config.options.any_order:
            phrase_order = list(dict.fromkeys([*placed_phrases, *phrase_order]))
        matches = locate_phrases(
            text,
            [phrases[index] for index in phrase_order],
            config.language,
            len(prompt),
            inflect=config.options.inflect,
        )
        placements = {
            index: replace(placement, forced=placed_phrases.get(index, False))
            for index, placement in zip(phrase_order, matches, strict=True)
        }
        return Story(
            prompt=prompt,
            text=text,
            seed=self._seed,
            tokens=token_count,
            seconds=round(time.perf_counter() - self._start_time, 3),
            phrases=tuple(placements[index] for index in sorted(placements)),
            title=title,
        )


class GenerationHandle(StoryHandle):
    """A future for one locally generated story. Its text only grows."""

    def __init__(self, state: "GenerationState", seed: int) -> None:
        super().__init__(state.config, seed)
        self._state = state

    @property
    def text(self) -> str:
        return self._state.text

    def _build_result(self) -> Story:
        state = self._state
        token_count = state.count_generated_tokens(state.sequence)
        return self._build_story(state.text, state.placed_phrases, token_count, state.title)
