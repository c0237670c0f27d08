"""Code shared by the leaf fillers: assignment of phrases to leaves, and generation of one leaf."""

from dataclasses import dataclass

from c2t.decoding.model_calls import DecodingGenerator
from c2t.decoding.smooth.base_model.insertion_search import (
    InsertionResult,
    InsertionWindow,
    search_insertion,
)
from c2t.decoding.smooth.base_model.targets import (
    SearchTarget,
    SentenceEndTarget,
    build_phrase_targets,
)
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.discourse.planning.plan import Plan

MEAN_LEAF_TOKENS = 12  # Mean tokens per leaf, used to convert a token budget to a leaf count.
_LEAF_WINDOW = InsertionWindow(4, 12, 22)
_PHRASE_WINDOW = InsertionWindow(2, 7, 16)
_AFTER_PHRASE_WINDOW = InsertionWindow(0, 7, 18)


@dataclass(frozen=True)
class PhraseAssignment:
    state: GenerationState
    plan: Plan
    phrase_index_by_leaf: dict[int, int]
    """Maps a leaf index to the index in `storyline.phrases` of the leaf's phrase, if it has one."""

    def get_phrase(self, leaf_index: int) -> str | None:
        index = self.phrase_index_by_leaf.get(leaf_index)
        return None if index is None else self.state.config.storyline.phrases[index]

    def record_placement(self, leaf_index: int, is_forced: bool) -> None:
        if leaf_index in self.phrase_index_by_leaf:
            self.state.placed_phrases[self.phrase_index_by_leaf[leaf_index]] = is_forced


def generate_leaf(
    state: GenerationState, prefix: TokenSequence, phrase: str | None, end_target: SearchTarget
) -> DecodingGenerator[InsertionResult]:
    """Continue `prefix` through `phrase`, unless it is None, and then through `end_target`."""
    is_forced, window = False, _LEAF_WINDOW
    if phrase is not None:
        (target,) = yield from build_phrase_targets(state, prefix, [phrase])
        prefix, is_forced = yield from search_insertion(state, prefix, target, _PHRASE_WINDOW)
        window = _AFTER_PHRASE_WINDOW
    if isinstance(end_target, SentenceEndTarget):
        # Reaching a sentence end can take more tokens than reaching a clause boundary.
        window = window._replace(max_offset=2 * window.max_offset)
    result = yield from search_insertion(state, prefix, end_target, window)
    return InsertionResult(result.sequence, is_forced)
