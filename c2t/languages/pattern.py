"""Word-level patterns that match the occurrences of a phrase in a text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

Words = Sequence[str]


@dataclass(frozen=True, slots=True)
class Gap:
    """A wildcard for `min_words` to `max_words` words that satisfy `predicate`."""

    predicate: Callable[[Words], bool]
    max_words: int = 4
    min_words: int = 0


PatternElement = frozenset[str] | Gap
"""The accepted normalized forms of one phrase word, or a `Gap`."""


@dataclass(frozen=True, slots=True)
class PhrasePattern:
    """A sequence of pattern elements. The first and last are word sets, never gaps."""

    elements: tuple[PatternElement, ...]
    context_predicate: Callable[[Words, int, int], bool] | None = None
    """Optional predicate: whether `words[start:end]` is the phrase, given the surrounding words."""

    def match(self, words: Words, start: int) -> list[int] | None:
        """Return the indices of the phrase's words in a match at `words[start]`, or None."""
        for indices in _match_elements(self.elements, words, start):
            if self.context_predicate is None or self.context_predicate(
                words, start, indices[-1] + 1
            ):
                return indices
        return None


def _match_elements(
    elements: tuple[PatternElement, ...], words: Words, word_index: int
) -> Iterator[list[int]]:
    indices: list[int] = []
    for element_index, element in enumerate(elements):
        if isinstance(element, Gap):
            for end in range(
                word_index + element.min_words, min(word_index + element.max_words, len(words)) + 1
            ):
                if end == word_index or element.predicate(words[word_index:end]):
                    yield from (
                        [*indices, *rest]
                        for rest in _match_elements(elements[element_index + 1 :], words, end)
                    )
            return
        if word_index == len(words) or words[word_index] not in element:
            return
        indices.append(word_index)
        word_index += 1
    yield indices
