"""Extracts example sentences for a user's saved words from that user's stories."""

import asyncio
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

from bot.framework.context import HandlerContext
from bot.storage.stories import StoredStory, list_story_keys
from c2t import languages
from c2t.languages.text import normalize_for_matching

_MAX_SENTENCE_LENGTH = 400


class Example(NamedTuple):
    sentence: str
    spans: tuple[tuple[int, int], ...]
    """The offsets of the word in `sentence`."""


async def find_examples(keys: Container[str], context: HandlerContext) -> dict[str, list[Example]]:
    """Return the examples by `SavedWord.key`, from the latest story to the oldest."""
    examples = defaultdict(list)
    for chat_id, story_id in await list_story_keys(context.records, context.user.id):
        story = await context.records.load(StoredStory, story_id, chat_id=chat_id)
        if story and any(
            normalize_for_matching(phrase) in keys
            for part in story.parts
            for phrase in part.phrases
        ):
            for key, example in await asyncio.to_thread(list, _extract_examples(story, keys)):
                examples[key].append(example)
    return dict(examples)


def _extract_examples(story: StoredStory, keys: Container[str]) -> Iterator[tuple[str, Example]]:
    for part in story.parts:
        sentence_spans = languages.get_language(story.language).find_sentence_spans(part.text)
        for placement in part.selected_version.written.phrases:
            key, spans = normalize_for_matching(placement.phrase), placement.spans
            # Skip a placement with status "forced": its form is often ungrammatical.
            if key not in keys or not spans or placement.forced:
                continue
            for start, end in sentence_spans:
                if start <= spans[0][0] and spans[-1][1] <= end <= start + _MAX_SENTENCE_LENGTH:
                    offsets = tuple((left - start, right - start) for left, right in spans)
                    yield key, Example(part.text[start:end], offsets)
