"""Computes the metrics of the paper's Table 2 for any model pair and storylines."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev

from c2t.evaluation import metrics
from c2t.evaluation.perplexity import PerplexityScorer
from c2t.languages import Language
from c2t.languages.text import WORD, find_unclosed_quotes
from c2t.models.tokenization.vocabulary import Vocabulary
from c2t.options import Options
from c2t.story import Story


@dataclass(frozen=True, slots=True)
class QualityMetrics:
    """Metrics of one method. Fractions are in [0, 1]; None means that no phrase was matched."""

    method: str
    lambda0: float | None
    stories: int
    ppl: float
    ppl_std: float
    rep: float
    sr: float
    join_surprisal: float | None
    variety: float
    forced: float
    finished: float
    tokens: float
    words: float
    stray_letters: int
    """Number of stories that contain letters of another script."""
    wait: float | None
    last_phrase_at: float | None
    after_preposition: int
    miscased: int


def compute_quality_metrics(
    stories: Sequence[Story],
    options: Options,
    scorer: PerplexityScorer,
    vocabulary: Vocabulary,
    language: Language,
    name: str = "",
) -> QualityMetrics:
    name = name or ("planned" if options.planned else options.method)
    perplexity_results = [scorer(story) for story in stories]
    perplexities = [result.perplexity for result in perplexity_results]
    case_errors = [
        is_error for story in stories for is_error in metrics.detect_case_errors(story, language)
    ]
    return QualityMetrics(
        method=name,
        lambda0=options.lambda0 if name in ("classic", "smooth") else None,
        stories=len(stories),
        ppl=fmean(perplexities),
        ppl_std=pstdev(perplexities),
        rep=fmean(
            metrics.compute_repetition_rate(vocabulary.encode(story.text)) for story in stories
        ),
        sr=fmean(map(metrics.compute_success_rate, stories)),
        join_surprisal=_compute_mean(
            surprisal for result in perplexity_results for surprisal in result.phrase_surprisals
        ),
        variety=metrics.compute_distinct_bigram_ratio(stories),
        forced=fmean(phrase.forced for story in stories for phrase in story.phrases),
        finished=fmean(
            language.is_sentence_end(story.text) and not find_unclosed_quotes(story.text)[0]
            for story in stories
        ),
        tokens=fmean(story.tokens for story in stories),
        words=fmean(len(WORD.findall(story.continuation)) for story in stories),
        stray_letters=sum(metrics.has_other_script_letters(story, language) for story in stories),
        wait=_compute_mean(
            word_count
            for story in stories
            for word_count in metrics.count_words_before_phrases(story)
        ),
        last_phrase_at=_compute_mean(
            metrics.compute_last_phrase_position(story)
            for story in stories
            if metrics.get_phrase_spans(story)
        ),
        after_preposition=len(case_errors),
        miscased=sum(case_errors),
    )


def _compute_mean(values: Iterable[float]) -> float | None:
    value_list = list(values)
    return fmean(value_list) if value_list else None
