"""The paper's leaf filler: GPT-2 with the adapter generates a plan's leaves, nuclei first."""

import math
import re
from dataclasses import dataclass

from c2t.decoding.model_calls import DecodingGenerator
from c2t.decoding.smooth.base_model.targets import SearchTarget, SentenceEndTarget, TargetCompletion
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.discourse.planning import adapter_prompt
from c2t.discourse.planning.leaves import PhraseAssignment, generate_leaf
from c2t.discourse.planning.plan import Plan
from c2t.languages import Language
from c2t.languages.text import (
    WORD,
    capitalize_first_word,
    find_unclosed_quotes,
    get_last_word,
    normalize_for_matching,
)

MAX_CONTEXT_TOKENS = 96  # Maximum context per leaf, which is prefilled for each leaf.
_MASKED_LEAF = TokenSequence((adapter_prompt.MASK_TOKEN_ID,), "…")


def fill_plan(state: GenerationState, assignment: PhraseAssignment) -> DecodingGenerator[list[int]]:
    """Generate the plan's leaves, nuclei first, and return each leaf's offset in the text."""
    plan, context = assignment.plan, state.sequence
    context_token_ids = context.token_ids[-MAX_CONTEXT_TOKENS:]
    leaves: dict[int, TokenSequence] = {}
    is_forced: dict[int, bool] = {}
    leaf_offsets: list[int] = []
    for leaf_index in plan.get_generation_order():
        token_ids_by_leaf = {index: leaf.token_ids for index, leaf in leaves.items()}
        preceding_texts = (leaves.get(index, _MASKED_LEAF).text for index in range(leaf_index))
        prefix = TokenSequence(
            tuple(
                adapter_prompt.encode_prompt(plan, context_token_ids, token_ids_by_leaf, leaf_index)
            ),
            context.text + "".join(preceding_texts),
        )
        end_target = _build_end_target(state, plan, leaf_index, prefix, leaves.get(leaf_index + 1))
        sequence, is_forced[leaf_index] = yield from generate_leaf(
            state, prefix, assignment.get_phrase(leaf_index), end_target
        )
        token_ids = sequence.token_ids[len(prefix) :]
        if isinstance(end_target, _RelationTarget) and end_target.token_ids[0] in token_ids:
            token_ids = token_ids[: token_ids.index(end_target.token_ids[0])]
        leaves[leaf_index] = TokenSequence(token_ids, sequence.text[len(prefix.text) :])

        # Commit each leaf once all preceding leaves are committed.
        while (index := len(leaf_offsets)) in leaves:
            leaf_offsets.append(len(state.sequence.text))
            state.sequence = _append_leaf(state, leaves[index], assignment.get_phrase(index))
            assignment.record_placement(index, is_forced[index])
    return leaf_offsets


def _append_leaf(state: GenerationState, leaf: TokenSequence, phrase: str | None) -> TokenSequence:
    """Return `state.sequence` with `leaf` appended and its capitalisation fixed.

    In the training data a marker follows each period, so the model may not capitalise after one.
    """
    story = state.sequence
    text = capitalize_sentences(state.config.language, story.text, leaf.text, phrase or "")
    if text != leaf.text:
        return state.tokenizer.append_phrase(story, text.lstrip())
    return story.concat(leaf.token_ids, leaf.text, requires_word_boundary=True)


def capitalize_sentences(language: Language, left_context: str, text: str, phrase: str) -> str:
    """Capitalise each sentence of `text`, except one that starts inside `phrase`."""

    def capitalize_match(match: re.Match[str]) -> str:
        is_inside_phrase = f". {match[0]}" in phrase
        is_first_word = language.is_sentence_start(left_context + text[: match.start()].rstrip())
        return (
            capitalize_first_word(match[0]) if is_first_word and not is_inside_phrase else match[0]
        )

    return re.sub(r"(?:^|(?<=^ )|(?<=\. ))\w+", capitalize_match, text)


def _build_end_target(
    state: GenerationState,
    plan: Plan,
    leaf_index: int,
    prefix: TokenSequence,
    next_leaf: TokenSequence | None,
) -> SearchTarget:
    if leaf_index == len(plan) - 1:
        return SentenceEndTarget(state)
    marker_id = adapter_prompt.MARKER_BY_LABEL[plan.get_label_before(leaf_index + 1)]
    token_ids, text = (next_leaf.token_ids, next_leaf.text) if next_leaf else ((), "")
    return _RelationTarget(state, len(prefix.text), (marker_id, *token_ids), text)


@dataclass(frozen=True)
class _RelationTarget:
    """Ends a leaf with the next relation's marker, followed by the next leaf if it is generated."""

    state: GenerationState
    leaf_offset: int
    token_ids: tuple[int, ...]
    next_leaf_text: str
    topic_query: None = None
    baseline_logprob: float = -math.inf
    early_stop_logprob: float = -math.inf  # Accept the best candidate at `due_offset`.

    def get_completions(self, sequence: TokenSequence) -> list[TargetCompletion]:
        language, text = self.state.config.language, sequence.text[self.leaf_offset :]
        is_complete = (
            WORD.search(text) and not find_unclosed_quotes(text)[0] and text[-1] not in " -'’"
        )
        if (
            not is_complete
            or normalize_for_matching(get_last_word(text))
            in language.phrase_prefix_words | language.generic_connectors
        ):
            return []
        if match := WORD.search(self.next_leaf_text):
            word, is_sentence_end = match[0], language.is_sentence_end(sequence.text)
            # Names and "I" are always capitalised; function words only at a sentence start.
            requires_sentence_end = (
                word[0].isupper()
                and word != "I"
                and normalize_for_matching(word) in language.function_words
            )
            if word[0].islower() if is_sentence_end else requires_sentence_end:
                return []
        return [TargetCompletion(self.token_ids, "")]

    def force_insertion(self, sequence: TokenSequence) -> TokenSequence:
        return sequence
