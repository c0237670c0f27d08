"""Generates one story remotely: draft, validate, repair, insert missing phrases, add a title."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from c2t.decoding.config import RequestConfig
from c2t.errors import ModelsUnavailable, RemoteError
from c2t.languages.text import find_unclosed_quotes
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.options import Options
from c2t.parsing.storyline import Storyline
from c2t.remote import cleaning, prompts
from c2t.remote.chat_tasks import select_choice
from c2t.remote.client import ChatClient, ContextLengthError, RefusedError
from c2t.remote.insertion import build_insertion_request, plan_insertions
from c2t.remote.validation import Draft, DraftValidator
from c2t.story import Story, join_parts

log = logging.getLogger(__name__)

MAX_REPAIRS = 2
_MAX_PAST_LENGTH, _MIN_PAST_LENGTH = 24_000, 1000  # Characters of earlier parts in a request.
# Response length limit per requested word: about three times the expected length.
_MAX_CHARS_PER_WORD = 20
_MIN_RESPONSE_LIMIT = 2500
_MAX_TITLE_RESPONSE_LENGTH = 300

LocalGenerator = Callable[[Storyline, Options], Awaitable[Story]]


class RemoteGeneration:
    """The state of one request. `text` may be read from any thread."""

    def __init__(self, client: ChatClient, config: RequestConfig, seed: int) -> None:
        self._client = client
        self.config = config
        self.seed = seed
        self._validator = DraftValidator(config)
        self._max_past_length = min(len(config.storyline.past), _MAX_PAST_LENGTH)
        self._partial_response = ""
        self._text: str | None = None
        self._forced_indices: set[int] = set()
        self.title = ""

    @property
    def text(self) -> str:
        """The prompt and the complete, filtered sentences so far. A repair may change them."""
        if self._text is not None:
            return self._text
        text = self._extract_story(self._partial_response, is_truncated=True)
        return self._validator.remove_blocked_sentences(text)

    def get_placed_phrases(self, text: str) -> dict[int, bool]:
        """Map the index of each phrase in `text` to whether it was forced, in text order."""
        placements = self._validator.locate_valid_phrases(text)
        return {index: index in self._forced_indices for index in placements}

    async def generate_draft(self) -> Draft:
        """Return the best draft after at most `MAX_REPAIRS` repairs, or raise `RemoteError`."""
        while True:
            messages = prompts.build_story_messages(self.config, self._max_past_length)
            try:
                best = await self._request_best_draft(messages)
                break
            except ContextLengthError:
                if self._max_past_length <= _MIN_PAST_LENGTH:
                    raise
                self._max_past_length = max(self._max_past_length // 2, _MIN_PAST_LENGTH)
        for attempt in range(MAX_REPAIRS):
            self._text = best.text
            if not best.feedback:
                break
            repair_messages = prompts.build_repair_messages(
                best.response, best.feedback, self.config.language
            )
            try:
                repaired = await self._request_draft([*messages, *repair_messages], attempt + 1)
            except RemoteError as error:
                log.warning("Remote model: a repair failed: %s", error)
                break
            best = min(best, repaired, key=lambda draft: draft.sort_key)
        self._text = best.text
        if not best.is_usable:
            raise RemoteError("most of the response failed the output checks")
        return best

    async def insert_missing_phrases(self, draft: Draft, generate_locally: LocalGenerator) -> None:
        """Add locally generated sentences for the missing phrases, and restore stress marks."""
        text = draft.text
        if len(draft.placements) < len(self.config.storyline.phrases):
            log.info("Remote model: a phrase is still missing, so the local model inserts it")
            try:
                text = await self._insert_sentences(draft, generate_locally)
            except ModelsUnavailable as error:
                log.error("Cannot insert the missing phrases: %s", error)
        for match in reversed(self._validator.locate_valid_phrases(text).values()):
            stressed_form = self.config.language.restore_stress(
                text[match.start : match.end], match.phrase
            )
            text = text[: match.start] + stressed_form + text[match.end :]
        self._text = text

    async def generate_title(self) -> None:
        language = self.config.language
        messages = prompts.build_title_messages(
            join_parts([self.config.storyline.past, self.text]),
            max(self._max_past_length, _MIN_PAST_LENGTH),
            language,
        )
        try:
            completion = await self._client.complete(
                messages, max_length=_MAX_TITLE_RESPONSE_LENGTH, **self._get_sampling_params(0)
            )
        except RemoteError as error:
            log.warning("Remote model: the story has no title: %s", error)
            return
        title = cleaning.extract_title(completion.text, language)
        # Lowercase `title`, since `FactFilter` would classify title-case words as names.
        self.title = "" if self._validator.output_filter.is_text_blocked(title.lower()) else title

    async def _request_best_draft(self, messages: list[ChatMessage]) -> Draft:
        """Request `best_of` drafts. The model selects among those with the fewest defects."""
        requests = [
            self._request_draft(messages, index * (MAX_REPAIRS + 1), is_streamed=index == 0)
            for index in range(max(self.config.options.best_of, 1))
        ]
        results = await asyncio.gather(*requests, return_exceptions=True)
        drafts = [result for result in results if isinstance(result, Draft)]
        if not drafts:
            assert isinstance(results[0], BaseException)
            raise results[0]
        best_key = min(draft.sort_key for draft in drafts)
        best_by_text = {draft.text: draft for draft in drafts if draft.sort_key == best_key}
        drafts = list(best_by_text.values())
        index = None
        if len(drafts) > 1:
            language = self.config.language
            ranking_messages = prompts.build_ranking_messages([d.text for d in drafts], language)
            choices = [str(number + 1) for number in range(len(drafts))]
            with suppress(RemoteError):
                index = await select_choice(self._client, ranking_messages, choices, language)
        return drafts[index or 0]

    async def _request_draft(
        self, messages: list[ChatMessage], seed_offset: int, *, is_streamed: bool = False
    ) -> Draft:
        def update_progress(partial_response: str) -> None:
            if is_streamed:
                self._partial_response = partial_response

        max_length = _MAX_CHARS_PER_WORD * self._validator.target_word_count
        response, is_truncated = await self._client.complete(
            messages,
            max_length=max(max_length, _MIN_RESPONSE_LIMIT) + len(self.config.storyline.prompt),
            on_text=update_progress,
            **self._get_sampling_params(seed_offset),
        )
        if cleaning.is_refusal(response, self.config.language):
            raise RefusedError
        text = self._extract_story(response, is_truncated=is_truncated)
        return self._validator.validate(response, text, is_truncated=is_truncated)

    def _extract_story(self, response: str, *, is_truncated: bool) -> str:
        prompt, language = self.config.storyline.prompt, self.config.language
        if cleaning.is_refusal(response, language):
            return prompt
        text = cleaning.extract_story(self.config, response)
        if is_truncated:
            return cleaning.drop_incomplete_sentence(text, len(prompt), language)
        if len(text) > len(prompt) and text[-1].isalnum():
            text += language.build_sentence_end(find_unclosed_quotes(text[len(prompt) :])[0])
        return text

    async def _insert_sentences(self, draft: Draft, generate_locally: LocalGenerator) -> str:
        text = self._validator.remove_ungrammatical_sentences(draft)
        placements = self._validator.locate_valid_phrases(text)
        inserted_length = 0
        for planned in plan_insertions(self.config, text, placements):
            insertion = planned._replace(offset=planned.offset + inserted_length)
            part = await generate_locally(*build_insertion_request(self.config, text, insertion))
            before, after = text[: insertion.offset], text[insertion.offset :]
            addition = f" {part.text}" if before else f"{part.text} "
            text, inserted_length = before + addition + after, inserted_length + len(addition)
            indexed_phrases = zip(insertion.phrase_indices, part.phrases, strict=True)
            self._forced_indices |= {index for index, phrase in indexed_phrases if phrase.forced}
        return text.rstrip()

    def _get_sampling_params(self, seed_offset: int) -> dict[str, Any]:
        return {
            "temperature": prompts.get_temperature(self.config.options.top_k),
            "seed": (self.seed + seed_offset) % 2**31,
        }
