"""Logit bias and reranking penalty that enforce the CEFR level `options.level`."""

import re

from c2t.decoding.config import DecodingConfig
from c2t.languages.levels import SENTENCE_LENGTH_FACTORS, VOCABULARY_SIZES, LevelVocabulary
from c2t.languages.text import SENTENCE_TERMINATORS

RARE_WORD_BIAS = -3.5
"""Logit bias, in nats, for a token that starts a word outside the level's vocabulary."""
SENTENCE_END_BIAS = 2.5
"""Logit bias for a period at the level's sentence length. It is negated for a short sentence."""
RARE_WORD_PENALTY = 0.2
"""Reranking penalty, in nats per token, for each word outside the level's vocabulary."""

_SHORT_SENTENCE_RATIO = 0.7
_LAST_SENTENCE = re.compile(rf"[^{SENTENCE_TERMINATORS}]*$")
_MAX_SENTENCE_CHARS = 300


class LevelControl:
    """Computes a request's logit bias and reranking penalty. Both are 0 for level "auto"."""

    def __init__(self, config: DecodingConfig) -> None:
        storyline, level, language = config.storyline, config.options.level, config.language
        user_texts = (storyline.prompt, storyline.subject, *storyline.phrases)
        self._vocabulary = (
            LevelVocabulary(language, level, user_texts) if level in VOCABULARY_SIZES else None
        )
        self.sentence_word_count = round(
            language.prompt_templates.words_per_sentence * SENTENCE_LENGTH_FACTORS.get(level, 0)
        )
        """The target sentence length, or 0 for the level "auto"."""

    def get_token_bias(self, text: str, token_text: str) -> float:
        if not self.sentence_word_count:
            return 0
        is_rare = self._vocabulary and self._vocabulary.is_rare_word_started(text, token_text)
        bias = RARE_WORD_BIAS if is_rare else 0
        if token_text.startswith("."):
            sentence = _LAST_SENTENCE.findall(text[-_MAX_SENTENCE_CHARS:])[0]
            ratio = len(sentence.split()) / self.sentence_word_count
            # A period after a capitalized word may belong to an abbreviation: "Mr."
            is_short = ratio < _SHORT_SENTENCE_RATIO and sentence.rpartition(" ")[2].islower()
            bias += SENTENCE_END_BIAS * ((ratio >= 1) - is_short)
        return bias

    def compute_penalty(self, sentence: str) -> float:
        rare_words = self._vocabulary.find_rare_words(sentence) if self._vocabulary else []
        return RARE_WORD_PENALTY * len(rare_words)
