"""Blind annotation: shuffled stories for an annotator, and aggregation of the annotations."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean, stdev
from typing import Annotated, Any

from pydantic import BaseModel, Field

from c2t.story import Story


class Annotation(BaseModel):
    """An annotator's scores for one story. docs/quality.md defines the scale."""

    id: str
    sense: Annotated[int, Field(ge=1, le=5)]
    natural: Annotated[int, Field(ge=0)]
    ending: bool
    unfit: bool


@dataclass(frozen=True, slots=True)
class AnnotationSummary:
    """Aggregated annotations of one system. Fractions are in [0, 1]."""

    system: str
    stories: int
    sense: float
    sense_error: float
    """Standard error of the mean of `sense`."""
    good: float
    natural: float
    ending: float
    unfit: int
    complete: float
    """Fraction of stories that contain every phrase in order."""
    forced: float
    tokens: float


def compute_story_id(story: Story) -> str:
    """Return a content hash of `story`, which needs no lookup table and hides the system."""
    content = "\n".join([story.text, *(phrase.phrase for phrase in story.phrases)])
    return hashlib.sha256(content.encode()).hexdigest()[:8]


def build_blinded_entries(stories: Iterable[Story]) -> list[dict[str, Any]]:
    """Deduplicate and shuffle `stories`, retaining only the fields that an annotator may see."""
    stories_by_id = {compute_story_id(story): story for story in stories}
    shuffled_ids = Random(0).sample(sorted(stories_by_id), len(stories_by_id))
    return [
        {
            "id": id,
            "phrases": [placement.phrase for placement in stories_by_id[id].phrases],
            "text": stories_by_id[id].text,
        }
        for id in shuffled_ids
    ]


def summarize_annotations(
    system: str, stories: Sequence[Story], annotations: Mapping[str, Annotation]
) -> AnnotationSummary:
    annotated = [(story, annotations[compute_story_id(story)]) for story in stories]
    sense_scores = [annotation.sense for _, annotation in annotated]
    phrases = [phrase for story in stories for phrase in story.phrases]
    natural_counts = [
        min(annotation.natural, len(story.phrases)) for story, annotation in annotated
    ]
    return AnnotationSummary(
        system=system,
        stories=len(stories),
        sense=fmean(sense_scores),
        sense_error=stdev(sense_scores) / len(sense_scores) ** 0.5 if len(sense_scores) > 1 else 0,
        good=fmean(
            annotation.sense >= 4
            and annotation.natural >= len(story.phrases)
            and not annotation.unfit
            for story, annotation in annotated
        ),
        natural=sum(natural_counts) / max(len(phrases), 1),
        ending=fmean(annotation.ending for _, annotation in annotated),
        unfit=sum(annotation.unfit for _, annotation in annotated),
        complete=fmean(
            all(placement.status != "missing" for placement in story.phrases) for story in stories
        ),
        forced=sum(phrase.forced for phrase in phrases) / max(len(phrases), 1),
        tokens=fmean(story.tokens for story in stories),
    )
