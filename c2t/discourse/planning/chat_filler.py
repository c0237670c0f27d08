"""Leaf filler for chat models: a leaf's connective is put in its control tag and prefilled."""

from collections.abc import Sequence
from dataclasses import replace

from c2t.decoding.model_calls import DecodingGenerator, LogprobCall
from c2t.decoding.smooth.base_model.method import generate_fallback_sentence
from c2t.decoding.smooth.chat_model.phrase_schedule import SentenceSpec
from c2t.decoding.smooth.chat_model.sentence_search import search_sentence
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.discourse.planning.connectives import (
    CONNECTIVE_REPETITION_PENALTY,
    get_connectives,
    is_recently_used,
)
from c2t.discourse.planning.leaves import PhraseAssignment
from c2t.discourse.planning.plan import GLOBAL
from c2t.discourse.trees.tree import LABELS, Label
from c2t.languages.text import strip_stress

EXCLUDED_LABELS = frozenset(
    label
    for label in LABELS
    if label.relation in ("attribution", "explanation", "restatement", "topic")
    or (label.nuclearity == "SN" and label.relation not in ("adversative", "causal"))
)
"""Labels excluded from plans: connectives like "According to" break the narrative."""
# Lengths relative to the language's typical sentence.
_MAX_SENTENCE_LENGTH_RATIO = 1.4  # Above this, connectives that start a new sentence are preferred.
_LEAF_LENGTH_RATIO = 0.65


def fill_plan(state: GenerationState, assignment: PhraseAssignment) -> DecodingGenerator[list[int]]:
    """Generate the plan's leaves left to right, and return each leaf's offset in the text."""
    plan, leaf_offsets = assignment.plan, []
    builder = _SentenceBuilder(state)
    word_count = round(
        _LEAF_LENGTH_RATIO * state.config.language.prompt_templates.words_per_sentence
    )
    for leaf_index in range(len(plan)):
        leaf_offsets.append(len(state.sequence.text))
        pending_phrases = state.get_pending_phrases()
        has_phrase = assignment.phrase_index_by_leaf.get(leaf_index) in pending_phrases
        spec = SentenceSpec(word_count, phrase_count=int(has_phrase))
        sentence = yield from search_sentence(state, pending_phrases, spec, builder.build_prefix)
        if sentence:
            sequence = sentence.sequence
        else:
            state.sequence = builder.build_prefix(())
            yield from generate_fallback_sentence(state, pending_phrases if has_phrase else {})
            sequence = state.sequence
        yield from builder.commit_leaf(sequence, plan.get_label_before(leaf_index + 1))
    return leaf_offsets


class _SentenceBuilder:
    """Joins leaves into a sentence. Each leaf extends its control tag, so it is prefilled again."""

    def __init__(self, state: GenerationState) -> None:
        self._state = state
        self._start_sentence(state.sequence, "")

    def build_prefix(self, tag_items: Sequence[str]) -> TokenSequence:
        """Return the sequence that the next leaf continues, with `tag_items` added to the tag."""
        if not self._left_context.text:
            return self._left_context
        tagged = self._state.prompt_builder.append_control_tag(
            self._left_context, [*self._tag_items, *tag_items]
        )
        return self._append_text(tagged, self._text) if self._text else tagged

    def commit_leaf(self, sequence: TokenSequence, next_label: Label) -> DecodingGenerator[None]:
        """Commit `sequence`. Its final period is removed if the sentence continues."""
        state, connective = self._state, "."
        if next_label != GLOBAL:
            connective = yield from self._select_connective(sequence, next_label)
        if connective.startswith(".") or not sequence.text.endswith("."):
            state.sequence = sequence
            words = connective.lstrip("., ")
            self._start_sentence(sequence, words and f" {words[0].upper()}{words[1:]}")
        else:
            state.sequence = replace(
                sequence, token_ids=sequence.token_ids[:-1], text=sequence.text[:-1]
            )
            self._text = state.sequence.text[len(self._left_context.text) :] + connective
            self._tag_items.append(connective.strip(", "))

    def _start_sentence(self, left_context: TokenSequence, connective: str) -> None:
        self._left_context, self._text = left_context, connective
        self._tag_items: list[str] = [connective.strip(", ")] if connective else []

    def _select_connective(self, sequence: TokenSequence, label: Label) -> DecodingGenerator[str]:
        """Return the connective for `label` with the highest mean log-probability per token."""
        language, vocabulary = self._state.config.language, self._state.config.vocabulary
        candidates = get_connectives(label, language.code)
        word_count = len(sequence.text[len(self._left_context.text) :].split())
        max_word_count = _MAX_SENTENCE_LENGTH_RATIO * language.prompt_templates.words_per_sentence
        if word_count > max_word_count or sequence.text[-1] != ".":
            candidates = [text for text in candidates if text.startswith(".")] or candidates
        encodings = [vocabulary.encode_continuation(text) for text in candidates]
        logprobs = yield [
            LogprobCall(sequence.token_ids[:-1], token_ids, sequence.pinned_prefix_length)
            for token_ids in encodings
        ]
        scores = {
            text: logprob / len(token_ids)
            - CONNECTIVE_REPETITION_PENALTY * is_recently_used(text, sequence.text)
            for text, token_ids, logprob in zip(candidates, encodings, logprobs, strict=True)
        }
        return max(scores, key=scores.__getitem__)

    def _append_text(self, sequence: TokenSequence, text: str) -> TokenSequence:
        token_ids = tuple(self._state.config.vocabulary.encode_continuation(strip_stress(text)))
        return sequence.concat(token_ids, text, requires_word_boundary=True)
