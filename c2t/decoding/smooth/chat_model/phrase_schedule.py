"""Assigns phrases to sentences, and decides which sentence is the last."""

import math
from typing import NamedTuple

from c2t.decoding.prompt import get_min_sentences_per_phrase
from c2t.decoding.smooth.chat_model.line_breaks import PARAGRAPH_BREAK
from c2t.decoding.smooth.phrase_rate import get_sentence_phrase_rate
from c2t.decoding.state import GenerationState
from c2t.languages.text import normalize_for_matching
from c2t.options import Options

_MAX_PHRASES_PER_SENTENCE = 2
# Sentences between style keywords. A continuation needs fewer, since `past` sets its style.
_STYLE_KEYWORD_INTERVAL, _CONTINUATION_STYLE_KEYWORD_INTERVAL = 2, 8
# With fewer sentences remaining, the story ends. Up to the default length it ends early, to avoid
# padding. A longer one must stay within 20% of its length.
_FINAL_SENTENCE_THRESHOLD, _LONGER_STORY_FINAL_THRESHOLD = 2.5, 1.8
_PARAGRAPH_WORD_COUNT, _MIN_LAST_PARAGRAPH_SENTENCES = 55, 3
# Rounds the phrase count up early, since a sentence without a phrase drifts off topic.
_PHRASE_ROUNDING_OFFSET = 0.7
_MIN_RATE_WITHOUT_SLACK = 0.75  # Bounds how much a low `lambda0` lengthens a story.
_SIMPLE_SENTENCE_SCALE, _SIMPLE_STORY_SCALE = 0.55, 0.75  # Length factors for style "simple".


class SentenceSpec(NamedTuple):
    """Requirements for the next sentence."""

    word_count: int
    """Approximate target length."""
    phrase_count: int = 0
    """Number of pending phrases that the sentence should contain."""
    is_final: bool = False
    style_keyword: str = ""
    """An optional keyword for `options.style`, which the model may omit."""
    starts_paragraph: bool = False
    is_free: bool = False
    """Whether the sentence is sampled unconstrained, so that its phrases are optional."""
    can_conclude: bool = False
    """Whether a closing formula is allowed although the sentence may not be the last."""


def get_sentence_word_count(state: GenerationState) -> int:
    scale = _SIMPLE_SENTENCE_SCALE if state.config.options.style == "simple" else 1
    default_count = round(scale * state.config.language.prompt_templates.words_per_sentence)
    return state.level_control.sentence_word_count or default_count


class PhraseScheduler:
    """Produces a `SentenceSpec` per sentence. Lengths are in words, which suit any tokenizer."""

    def __init__(self, state: GenerationState) -> None:
        self._state = state
        options, templates = state.config.options, state.config.language.prompt_templates
        self._story_word_count = templates.convert_to_words(options.max_tokens)
        self._sentence_word_count = get_sentence_word_count(state)
        if options.style == "simple" and options.max_tokens <= Options().max_tokens:
            self._story_word_count *= _SIMPLE_STORY_SCALE
        self._sentence_count = 0
        self._phrase_deficit = 0.0  # Phrases due. It grows with each sentence, as in equation 7.

    def schedule_sentence(self) -> SentenceSpec | None:
        """Return the next spec, or None once a story with `ends=False` reaches its length.

        With `ends=True`, the caller stops after a spec with `is_final`.
        """
        spec = self._schedule_phrases()
        self._sentence_count += 1
        return spec and spec._replace(
            style_keyword=self._select_style_keyword(spec),
            starts_paragraph=self._is_paragraph_due(),
        )

    def _is_paragraph_due(self) -> bool:
        state = self._state
        generated_text = state.sequence.text[len(state.prompt.text) :]
        remaining_count = max(
            self._estimate_remaining_sentences(), len(state.get_pending_phrases())
        )
        return (
            len(generated_text.rpartition(PARAGRAPH_BREAK)[2].split()) >= _PARAGRAPH_WORD_COUNT
            and remaining_count >= _MIN_LAST_PARAGRAPH_SENTENCES
        )

    def _estimate_remaining_sentences(self) -> float:
        generated_words = self._state.sequence.text[len(self._state.prompt.text) :].split()
        return (self._story_word_count - len(generated_words)) / self._sentence_word_count

    def _select_style_keyword(self, spec: SentenceSpec) -> str:
        """Return a keyword or "". Without keywords, a small model ignores the requested style."""
        state, config = self._state, self._state.config
        past, style = config.storyline.past, config.options.style
        *keywords, final_keyword = config.language.prompt_templates.style_keywords.get(style, [""])
        if spec.is_final:
            return final_keyword
        story_text = normalize_for_matching(past + state.sequence.text)
        unused_keywords = [
            keyword for keyword in keywords if normalize_for_matching(keyword) not in story_text
        ]
        interval = _CONTINUATION_STYLE_KEYWORD_INTERVAL if past else _STYLE_KEYWORD_INTERVAL
        is_due = self._sentence_count % interval == 1 and spec.phrase_count < 2
        return state.random.choice(unused_keywords) if unused_keywords and is_due else ""

    def _schedule_phrases(self) -> SentenceSpec | None:
        state, word_count = self._state, self._sentence_word_count
        options, has_ending = state.config.options, state.config.storyline.ends
        remaining_sentences = self._estimate_remaining_sentences()
        pending_count = len(state.get_pending_phrases())
        if not state.sequence.text:
            return SentenceSpec(word_count)
        if not pending_count and has_ending:
            is_longer = options.max_tokens > Options().max_tokens
            threshold = _LONGER_STORY_FINAL_THRESHOLD if is_longer else _FINAL_SENTENCE_THRESHOLD
            return SentenceSpec(word_count, is_final=remaining_sentences < threshold)
        if not pending_count:
            has_budget = remaining_sentences > 0.6 or state.sequence is state.prompt
            return SentenceSpec(word_count) if has_budget else None
        min_per_phrase = get_min_sentences_per_phrase(options)
        sentences_per_phrase = max(
            (remaining_sentences - has_ending) / pending_count, min_per_phrase
        )
        phrase_rate = get_sentence_phrase_rate(options.lambda0)
        if remaining_sentences - has_ending <= pending_count:
            phrase_rate = max(phrase_rate, _MIN_RATE_WITHOUT_SLACK)
        self._phrase_deficit += phrase_rate / sentences_per_phrase
        due_count = math.floor(self._phrase_deficit + _PHRASE_ROUNDING_OFFSET)
        phrase_count = min(due_count, _MAX_PHRASES_PER_SENTENCE, pending_count)
        self._phrase_deficit -= phrase_count
        is_budget_exhausted = remaining_sentences < 1 and min_per_phrase < 1
        is_final = has_ending and phrase_count == pending_count and is_budget_exhausted
        return SentenceSpec(word_count, phrase_count, is_final)
