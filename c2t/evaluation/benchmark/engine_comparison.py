"""Benchmarks default stories and unguided decoding, and compares them with another engine."""

import atexit
import gc
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from statistics import fmean, median
from typing import NamedTuple

from c2t.decoding.model_calls import DecodingGenerator, NextTokenCall
from c2t.decoding.state import GenerationState
from c2t.evaluation.benchmark.external_engines import (
    BATCH_SIZE,
    DECODE_TOKENS,
    PROMPT_TOKENS,
    ThroughputByBatchSize,
    estimate_sampling_seconds,
)
from c2t.evaluation.benchmark.timing import (
    BatchTiming,
    Workload,
    get_peak_memory_gb,
    time_stories,
    warm_up_writer,
)
from c2t.local_backend import METHODS
from c2t.options import OPTIONS, Options
from c2t.parsing.storyline import Storyline
from c2t.writer import Writer


@dataclass
class EngineMeasurements:
    precision: str
    single_timings: list[BatchTiming] = field(default_factory=list)
    batch_timing: BatchTiming | None = None
    contended_timing: BatchTiming | None = None
    decode_rates: dict[int, float] = field(default_factory=dict)
    prefill_rate: float | None = None
    peak_gb: float = 0


class ComparisonRow(NamedTuple):
    """One result row. `ratio` is the speedup over `other`, unless `measure` defines it."""

    measure: str
    unit: str
    ours: float
    other: float | None = None
    ratio: float | None = None


def measure_engine(workload: Workload, rows: Collection[str]) -> EngineMeasurements:
    writer, language, options = Writer(workload.settings), workload.language, Options()
    measurements = EngineMeasurements(writer.load(language).precisions[0])
    gc.freeze()  # The worker process also freezes the GC after loading.
    atexit.register(gc.unfreeze)  # Otherwise Triton's bindings report leaks at exit.
    warm_up_writer(
        writer, workload, options.method if {"story", "batch", "fair"} & {*rows} else "plain"
    )
    single_storylines = workload.get_storylines(
        workload.story_count if "story" in rows else int("fair" in rows)
    )
    for seed, storyline in enumerate(single_storylines):
        measurements.single_timings.append(
            time_stories(writer, language, [storyline], options, seed)
        )
    if "batch" in rows:
        storylines = workload.get_storylines(BATCH_SIZE, offset=len(single_storylines))
        measurements.batch_timing = time_stories(writer, language, storylines, options)
    if "plain" in rows:
        measurements.decode_rates = {
            batch_size: _measure_decode_rate(writer, workload, batch_size)
            for batch_size in (1, BATCH_SIZE)
        }
        measurements.prefill_rate = median(
            _measure_prefill_rate(writer, workload, seed) for seed in range(3)
        )
    if "fair" in rows:
        measurements.contended_timing = _time_story_under_contention(
            writer, workload, measurements.single_timings[0].seconds / 2
        )
    measurements.peak_gb = get_peak_memory_gb()
    return measurements


def compare_engines(
    measurements: EngineMeasurements,
    external: ThroughputByBatchSize | None,
    same_precision_external: ThroughputByBatchSize | None,
) -> Iterator[ComparisonRow]:
    """Yield the rows for `measurements`.

    Story latency is compared with `external`, and throughput with `same_precision_external`.
    """

    def build_latency_row(
        name: str, batch_size: int, seconds: float, token_count: float
    ) -> ComparisonRow:
        external_value = (
            estimate_sampling_seconds(external, batch_size, token_count) if external else None
        )
        return ComparisonRow(
            f"{name}, {token_count:.0f} tokens",
            "s",
            seconds,
            external_value,
            external_value and external_value / seconds,
        )

    def build_throughput_row(
        name: str, value: float, external_value: float | None
    ) -> ComparisonRow:
        return ComparisonRow(
            name,
            "tokens a second",
            value,
            external_value,
            external_value and value / external_value,
        )

    if measurements.single_timings:
        seconds, token_count, first_words_seconds = (
            fmean(column) for column in zip(*measurements.single_timings, strict=True)
        )
        yield build_latency_row("a default story", 1, seconds, token_count)
        yield ComparisonRow(
            "its first words, over its whole time",
            "s",
            first_words_seconds,
            seconds,
            first_words_seconds / seconds,
        )
    if measurements.batch_timing:
        yield build_latency_row(
            f"{BATCH_SIZE} at once",
            BATCH_SIZE,
            measurements.batch_timing.seconds,
            measurements.batch_timing.token_count,
        )
    for batch_size, value in measurements.decode_rates.items():
        yield build_throughput_row(
            f"plain, {batch_size} at once",
            value,
            same_precision_external[batch_size].decode if same_precision_external else None,
        )
    if measurements.prefill_rate:
        yield build_throughput_row(
            "reading a prompt",
            measurements.prefill_rate,
            same_precision_external[1].prefill if same_precision_external else None,
        )
    if measurements.contended_timing:
        contended_seconds, single_seconds = (
            measurements.contended_timing.seconds,
            measurements.single_timings[0].seconds,
        )
        name = f"a story among {BATCH_SIZE} of the costliest, over its time alone"
        yield ComparisonRow(
            name, "s", contended_seconds, single_seconds, contended_seconds / single_seconds
        )
    yield ComparisonRow(f"peak memory in {measurements.precision}", "GB", measurements.peak_gb)


def _measure_decode_rate(writer: Writer, workload: Workload, batch_size: int) -> float:
    """Return `plain` decode tokens per second, from the last prefill to the first completion."""
    timestamps_by_request: list[list[float]] = []

    def decode_plain_with_timestamps(state: GenerationState) -> DecodingGenerator[None]:
        generator, timestamps = METHODS["plain"](state), list[float]()
        timestamps_by_request.append(timestamps)
        with suppress(StopIteration):
            model_calls = next(generator)
            while True:
                results = yield model_calls
                timestamps.append(time.perf_counter())
                model_calls = generator.send(results)

    options, language = (
        Options(method="plain", max_tokens=DECODE_TOKENS + batch_size),
        workload.language,
    )
    storylines = [
        Storyline(storyline.prompt, ()) for storyline in workload.get_storylines(batch_size)
    ]
    for handle in [
        writer.submit(
            storyline, options, language=language, seed=0, method=decode_plain_with_timestamps
        )
        for storyline in storylines
    ]:
        handle.result()
    start_time, end_time = (
        max(timestamps[0] for timestamps in timestamps_by_request),
        min(timestamps[-1] for timestamps in timestamps_by_request),
    )
    return sum(
        start_time < timestamp <= end_time
        for timestamps in timestamps_by_request
        for timestamp in timestamps
    ) / (end_time - start_time)


def _measure_prefill_rate(writer: Writer, workload: Workload, seed: int) -> float:
    def prefill_random_prompt(state: GenerationState) -> DecodingGenerator[None]:
        yield [
            NextTokenCall(
                Random(seed).choices(range(state.config.vocabulary.size), k=PROMPT_TOKENS), 1
            )
        ]

    start_time = time.perf_counter()
    writer.submit(
        workload.storylines[0], language=workload.language, method=prefill_random_prompt
    ).result()
    return PROMPT_TOKENS / (time.perf_counter() - start_time)


def _time_story_under_contention(
    writer: Writer, workload: Workload, delay_seconds: float
) -> BatchTiming:
    """Time the first story while a full batch of maximum-size requests is running."""
    warm_up_writer(writer, workload, Options().method)
    options, large_handles = Options(max_tokens=int(OPTIONS["max_tokens"].high)), []
    for index in range(BATCH_SIZE):
        storylines = workload.get_storylines(200, offset=1 + index)
        prompt = " ".join(storyline.prompt for storyline in storylines)[:4096].rpartition(" ")[0]
        phrases = tuple(phrase for storyline in storylines for phrase in storyline.phrases)[:20]
        large_handles.append(
            writer.submit(Storyline(prompt, phrases), options, language=workload.language)
        )
    large_handles[0].wait(delay_seconds)
    timing = time_stories(writer, workload.language, workload.get_storylines(1), Options())
    writer.close()
    return timing
