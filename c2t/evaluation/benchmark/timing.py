"""Shared benchmark helpers: batch timing, process uptime and peak memory."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import psutil

from c2t.options import Options
from c2t.parsing.storyline import Storyline
from c2t.settings import Settings
from c2t.writer import Writer


@dataclass(frozen=True)
class Workload:
    settings: Settings
    language: str
    storylines: Sequence[Storyline]
    story_count: int

    def get_storylines(self, count: int, offset: int = 0) -> list[Storyline]:
        return list(islice(cycle(self.storylines), offset, offset + count))


class BatchTiming(NamedTuple):
    """The latency and generated token count of one batch of stories."""

    seconds: float
    token_count: int
    first_words_seconds: float
    """Time until the first story's first output."""


def time_stories(
    writer: Writer, language: str, storylines: Sequence[Storyline], options: Options, seed: int = 0
) -> BatchTiming:
    start_time = time.perf_counter()
    handles = [
        writer.submit(storyline, options, language=language, seed=seed + offset)
        for offset, storyline in enumerate(storylines)
    ]
    while len(handles[0].text) <= len(storylines[0].prompt) and not handles[0].wait(0.02):
        pass
    first_words_seconds = time.perf_counter() - start_time
    token_count = sum(handle.result().tokens for handle in handles)
    return BatchTiming(time.perf_counter() - start_time, token_count, first_words_seconds)


def warm_up_writer(writer: Writer, workload: Workload, method: str) -> None:
    """Put `writer` in steady state: weights paged in, and only a chat prompt in the cache."""
    writer.load(workload.language).causal_lm.reset_cache()
    storyline = workload.storylines[-1]
    short_storyline = Storyline(storyline.prompt, storyline.phrases[:1])
    time_stories(
        writer, workload.language, [short_storyline], Options(method=method, max_tokens=10)
    )


def measure_first_load(workload: Workload) -> tuple[float, float]:
    """Return the seconds and peak GB to load a model pair with an empty disk cache."""
    Writer(workload.settings).load(workload.language)
    return get_process_uptime(), get_peak_memory_gb()


def get_process_uptime() -> float:
    return time.time() - psutil.Process().create_time()


def get_peak_memory_gb() -> float:
    status_file = Path("/proc/self/status")
    if status_file.exists():  # On Linux, getrusage would report the parent's peak too.
        return int(status_file.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
    import resource

    # `ru_maxrss` is in bytes on macOS.
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9
