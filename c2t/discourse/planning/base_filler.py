"""Leaf filler for base models without an adapter: each leaf ends in the next leaf's connective."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from c2t.decoding.model_calls import DecodingGenerator
from c2t.decoding.smooth.base_model.targets import SearchTarget, SentenceEndTarget, TargetCompletion
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.discourse.planning.connectives import (
    CONNECTIVE_REPETITION_PENALTY,
    get_connectives,
    is_recently_used,
)
from c2t.discourse.planning.leaves import PhraseAssignment, generate_leaf
from c2t.discourse.planning.plan import GLOBAL
from c2t.discourse.trees.tree import Label


def fill_plan(state: GenerationState, assignment: PhraseAssignment) -> DecodingGenerator[list[int]]:
    """Generate the plan's leaves left to right, and return each leaf's offset in the text."""
    plan, leaf_offsets = assignment.plan, [len(state.sequence.text)]
    for leaf_index in range(len(plan)):
        next_label = plan.get_label_before(leaf_index + 1)
        end_target: SearchTarget = (
            SentenceEndTarget(state)
            if next_label == GLOBAL
            else _ConnectiveTarget(state, next_label)
        )
        result = yield from generate_leaf(
            state, state.sequence, assignment.get_phrase(leaf_index), end_target
        )
        state.sequence = result.sequence
        assignment.record_placement(leaf_index, result.is_forced)
        next_connectives = get_connectives(next_label, state.config.language.code)
        leaf_offsets.append(_find_next_leaf_offset(result.sequence.text, next_connectives))
    return leaf_offsets[:-1]


def _find_next_leaf_offset(text: str, next_connectives: Sequence[str]) -> int:
    """Return the offset of the connective that ends `text`, which belongs to the next leaf."""
    suffixes = (connective.lstrip(".,") for connective in next_connectives)
    return len(text) - max((len(suffix) for suffix in suffixes if text.endswith(suffix)), default=0)


@dataclass(frozen=True)
class _ConnectiveTarget:
    """Ends a leaf with a connective for `label`, at a position where a period would be valid."""

    state: GenerationState
    label: Label
    topic_query: None = None
    baseline_logprob: float = -math.inf
    early_stop_logprob: float = -math.inf  # Accept the best candidate at `due_offset`.

    def get_completions(self, sequence: TokenSequence) -> list[TargetCompletion]:
        config, completions = self.state.config, []
        for terminator in SentenceEndTarget(self.state).get_completions(sequence):
            for connective in get_connectives(self.label, config.language.code):
                is_new_sentence = connective.startswith(".")
                text = terminator.text + connective[1:] if is_new_sentence else connective
                token_ids = tuple(config.vocabulary.encode_continuation(text))
                is_repeated = is_recently_used(connective, sequence.text)
                # Length bonus of 1 nat per token, or the shortest connective would always win.
                penalty = CONNECTIVE_REPETITION_PENALTY * is_repeated - len(token_ids)
                completions.append(TargetCompletion(token_ids, text, penalty))
        return completions

    def force_insertion(self, sequence: TokenSequence) -> TokenSequence:
        return SentenceEndTarget(self.state).force_insertion(sequence)
