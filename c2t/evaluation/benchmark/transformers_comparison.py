"""Benchmarks a method's latency per 90 tokens, on this engine or the transformers baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from c2t.evaluation.benchmark.timing import (
    BatchTiming,
    Workload,
    get_peak_memory_gb,
    get_process_uptime,
    time_stories,
    warm_up_writer,
)
from c2t.evaluation.benchmark.transformers_baseline import BaselineWriter
from c2t.options import Options
from c2t.parsing.storyline import Storyline
from c2t.writer import Writer

STORY_TOKENS = 90
LONG_STORY_TOKENS = 600


@dataclass
class MethodBenchmark:
    name: str
    precision: str
    ready_seconds: float
    """Time from process start until the models are loaded."""
    story_seconds: float
    first_words_seconds: float
    peak_gb: float
    """Peak RSS after the runs at batch size 1."""
    stories_a_minute: dict[int, float] = field(default_factory=dict)
    long_story_cost: float | None = None
    """Per-token latency of a 600-token story, divided by that of a 90-token story."""


def time_method(
    workload: Workload,
    method: str,
    *,
    batch_sizes: Sequence[int] = (),
    include_long_story: bool = False,
    use_baseline: bool = False,
) -> MethodBenchmark:
    writer = (BaselineWriter if use_baseline else Writer)(workload.settings)
    pair, ready_seconds = writer.load(workload.language), get_process_uptime()

    def time_batch(
        storylines: Sequence[Storyline], seed: int = 0, max_tokens: int = STORY_TOKENS
    ) -> BatchTiming:
        pair.causal_lm.reset_cache()
        options = Options(method=method, max_tokens=max_tokens)
        batch_timing = time_stories(writer, workload.language, storylines, options, seed)
        return batch_timing._replace(
            seconds=batch_timing.seconds * STORY_TOKENS / batch_timing.token_count
        )

    warm_up_writer(writer, workload, "masked")
    single_timings = [
        time_batch([storyline], seed)
        for seed, storyline in enumerate(workload.get_storylines(workload.story_count))
    ]
    seconds = fmean(story.seconds for story in single_timings)
    timing = MethodBenchmark(
        name="stock transformers" if use_baseline else method,
        precision="/".join(dict.fromkeys(pair.precisions)),
        ready_seconds=ready_seconds,
        story_seconds=seconds,
        first_words_seconds=median(story.first_words_seconds for story in single_timings),
        peak_gb=get_peak_memory_gb(),
        stories_a_minute={1: 60 / seconds},
    )
    for batch_size in batch_sizes:
        if batch_size > 1:
            timing.stories_a_minute[batch_size] = (
                60 / time_batch(workload.get_storylines(batch_size)).seconds
            )
    if include_long_story:
        phrases = tuple(
            phrase for storyline in workload.get_storylines(5) for phrase in storyline.phrases
        )[:20]
        storyline = Storyline(workload.storylines[0].prompt, phrases)
        timing.long_story_cost = (
            time_batch([storyline], max_tokens=LONG_STORY_TOKENS).seconds / seconds
        )
    return timing
