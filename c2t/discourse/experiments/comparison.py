"""Compares `planned` with `smooth`, and both with human continuations of the same prompts."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from c2t import languages
from c2t.decoding.model_calls import DecodingGenerator
from c2t.decoding.state import GenerationState
from c2t.discourse.errors import InvalidDataError
from c2t.discourse.experiments.classifiers import FOLD_COUNT, TextPair, evaluate_classifiers
from c2t.discourse.parsing.parser import Parser
from c2t.discourse.planning import adapter_filler, planned_method
from c2t.discourse.planning.plan import GLOBAL
from c2t.discourse.planning.planned_method import FilledPlan, LeafFiller, sample_and_fill_plans
from c2t.discourse.trees.tree import Tree
from c2t.evaluation.perplexity import PerplexityScorer
from c2t.evaluation.quality import compute_quality_metrics
from c2t.languages import Language
from c2t.languages.text import normalize_for_matching
from c2t.options import Options
from c2t.parsing.storyline import Storyline
from c2t.story import Story
from c2t.writer import Writer

log = logging.getLogger(__name__)

PHRASE_COUNT, CONTINUATION_WORD_COUNT = 4, 75

FILLERS: dict[str, LeafFiller | None] = {
    "smooth": None,
    "planned": adapter_filler.fill_plan,
    "connectives": planned_method.fill_plan_with_connectives,
}


class Excerpt(NamedTuple):
    """A human-written sentence as the prompt, with phrases extracted from its `continuation`."""

    storyline: Storyline
    continuation: str
    language: str


def sample_excerpts(trees: Sequence[Tree], count: int, language: str) -> list[Excerpt]:
    candidates = [
        excerpt
        for tree in trees
        for excerpt in _extract_excerpts(tree.text, languages.get_language(language))
    ]
    if len(candidates) < FOLD_COUNT:
        raise InvalidDataError("The treebank's test split has too little prose. Name a larger one.")
    return Random(0).sample(candidates, min(count, len(candidates)))


def _extract_excerpts(text: str, language: Language) -> Iterator[Excerpt]:
    consumed_offset = 0
    for start, end in language.find_sentence_spans(text):
        prompt, words = text[start:end], text[end:].split()[:CONTINUATION_WORD_COUNT]
        if (
            start < consumed_offset
            or not 30 <= len(prompt) <= 160
            or len(words) < CONTINUATION_WORD_COUNT
        ):
            continue
        chunk_size = CONTINUATION_WORD_COUNT // PHRASE_COUNT
        phrases = [
            _select_phrase(words[index * chunk_size : (index + 1) * chunk_size], language)
            for index in range(PHRASE_COUNT)
        ]
        if all(phrases) and len(set(phrases)) == PHRASE_COUNT:
            continuation = " ".join(words)
            yield Excerpt(Storyline(prompt, tuple(phrases)), continuation, language.code)
            consumed_offset = end + len(continuation)


def _select_phrase(words: Sequence[str], language: Language) -> str:
    """Return the longest bigram of content words in `words`, or "" if there is none."""
    pairs = [
        f"{first} {second.rstrip('.,')}"
        for first, second in pairwise(words)
        if all(
            word.isalpha()
            and word.islower()
            and normalize_for_matching(word) not in language.function_words
            for word in (first, second.rstrip(".,"))
        )
    ]
    return max(pairs, key=len, default="")


def get_supported_methods(lm: str) -> list[str]:
    """Return the methods that `lm` supports. Only "planned" requires the adapter."""
    if planned_method.load_planning_models(lm):
        return list(FILLERS)
    log.warning("The shipped adapter is not for %s, so its row is left out.", lm)
    return [name for name in FILLERS if name != "planned"]


def evaluate_method(
    writer: Writer,
    parser: Parser,
    perplexity_scorer: PerplexityScorer,
    method_name: str,
    sample: Sequence[Excerpt],
) -> tuple[dict[str, Any], list[Story]]:
    """Generate a story per excerpt with `method_name`, and return the metrics and the stories."""
    fill, options = FILLERS[method_name], Options(planned=method_name == "planned")
    language = sample[0].language
    plans: dict[int, list[FilledPlan]] = {}

    def generate_and_record_plans(
        fill: LeafFiller, index: int, state: GenerationState
    ) -> DecodingGenerator[None]:
        plans[index] = yield from sample_and_fill_plans(state, fill)

    log.info("writing %d stories with %s", len(sample), method_name)
    handles = [
        writer.submit(
            storyline,
            options,
            language=language,
            seed=index,
            method=partial(generate_and_record_plans, fill, index) if fill else None,
        )
        for index, (storyline, *_) in enumerate(sample)
    ]
    stories = [handle.result() for handle in handles]
    pairs = [
        TextPair(excerpt.continuation, story.continuation, str(index))
        for index, (excerpt, story) in enumerate(zip(sample, stories, strict=True))
    ]
    vocabulary = writer.load(language).vocabulary
    metrics = asdict(
        compute_quality_metrics(
            stories, options, perplexity_scorer, vocabulary, languages.get_language(language)
        )
    )
    metrics |= evaluate_classifiers(parser, pairs, controls=False)
    if fill:
        trees = [parser.parse_encoded(parser.encoder(story.text)) for story in stories]
        metrics |= compute_realization_rate(
            [(tree, plans[index]) for index, tree in enumerate(trees)]
        )
    del metrics["method"], metrics["lambda0"], metrics["after_preposition"], metrics["miscased"]
    return metrics, stories


def compute_realization_rate(
    stories: Sequence[tuple[Tree, Sequence[FilledPlan]]],
) -> dict[str, float]:
    """Return the fraction of planned relations that the parser predicts at the planned offset.

    The parser receives only the text. The control is the expected fraction if the planned relations
    were shuffled across their offsets.
    """
    expected, predicted = [], []
    for tree, plans in stories:
        relation_by_offset = {
            len(tree.text[: tree.starts[node.split]].rstrip()): node.label.relation
            for node in tree.nodes
        }
        for plan, starts in plans:
            for node in plan.nodes:
                if node.label != GLOBAL:
                    offset = starts[node.split]
                    expected.append(node.label.relation)
                    # A comma or period may be on either side of the boundary.
                    predicted.append(
                        relation_by_offset.get(offset) or relation_by_offset.get(offset + 1)
                    )
    total, counts = max(len(expected), 1), Counter(predicted)
    return {
        "planned relations": len(expected),
        "realised": sum(
            expected_relation == predicted_relation
            for expected_relation, predicted_relation in zip(expected, predicted, strict=True)
        )
        / total,
        "realised, shuffled": sum(counts[relation] for relation in expected) / total**2,
    }
