"""Validates the GPU path's logits, and benchmarks it against transformers' `generate`."""

import time
from collections.abc import Iterator, Sequence
from random import Random
from statistics import median
from typing import Any, NamedTuple

import torch
from torch import Tensor

from c2t.evaluation.benchmark.external_engines import PROMPT_TOKENS, time_generate
from c2t.evaluation.benchmark.timing import Workload, time_stories, warm_up_writer
from c2t.models.causal_lm import CausalLMRunner, forward_without_cache
from c2t.models.prefix_cache import CacheHandle, LogitsQuery, ScheduledRequest
from c2t.options import Options
from c2t.writer import Writer

BASELINE_TOKENS = 64
_BEAM_WIDTH = 4
_WARM_UP_SECONDS = 4
_SHARED_PROMPT_TOKENS, _STORY_PROMPT_TOKENS = 450, 50


class BaselineTiming(NamedTuple):
    """The latency of `generate` at one batch size."""

    prefill_seconds: float
    step_seconds: float


class StoryTiming(NamedTuple):
    seconds: float
    tokens_per_story: float
    step_count: int
    baseline_seconds: float
    """The latency of `generate` for as many unguided samples of the same mean length."""


def measure_baseline(model: Any, batch_size: int) -> BaselineTiming:
    time_generate(model, batch_size, 2)  # Warm-up, which triggers kernel selection.
    prefill_seconds = time_generate(model, batch_size, 1)
    total_seconds = time_generate(model, batch_size, 1 + BASELINE_TOKENS)
    return BaselineTiming(prefill_seconds, (total_seconds - prefill_seconds) / BASELINE_TOKENS)


@torch.inference_mode()
def measure_logit_error(causal_lm: CausalLMRunner, reference_model: Any) -> float:
    """Return the largest relative error of a logit row, against uncached `reference_model`."""
    errors = []
    for queries, logits, _ in _decode_random_beams(causal_lm, story_count=3, step_count=6):
        expected = forward_without_cache(reference_model, queries)
        errors.append((logits - expected).norm(dim=1) / expected.norm(dim=1))
    return torch.cat(errors).max().item()


@torch.inference_mode()
def measure_step_seconds(causal_lm: CausalLMRunner, story_count: int) -> float:
    """Return the median latency of a decode step with 4 beams per story, model time only."""
    return median(seconds for *_, seconds in _decode_random_beams(causal_lm, story_count, 20))


def measure_stories(
    writer: Writer, workload: Workload, options: Options, baseline: BaselineTiming
) -> StoryTiming:
    """Time `workload.story_count` concurrent stories, with only the chat prompt cached."""
    count, causal_lm = workload.story_count, writer.load(workload.language).causal_lm
    handles = [  # Captures the CUDA graphs of the common shapes.
        writer.submit(storyline, options, language=workload.language, seed=count + index)
        for index, storyline in enumerate(workload.get_storylines(count))
    ]
    handles[-1].wait(_WARM_UP_SECONDS)
    writer.close()
    warm_up_writer(writer, workload, options.method)
    initial_step_count = causal_lm.step_count
    timing = time_stories(writer, workload.language, workload.get_storylines(count), options)
    token_count = timing.token_count / count
    return StoryTiming(
        timing.seconds,
        token_count,
        causal_lm.step_count - initial_step_count,
        baseline.prefill_seconds + (token_count - 1) * baseline.step_seconds,
    )


def _decode_random_beams(
    causal_lm: CausalLMRunner, story_count: int, step_count: int
) -> Iterator[tuple[Sequence[LogitsQuery], Tensor, float]]:
    """Yield the queries, logits and latency of each step, for stories that share a prompt."""
    random, vocabulary = Random(0), range(causal_lm.vocabulary.size)
    causal_lm.reset_cache()
    shared_length = min(_SHARED_PROMPT_TOKENS, causal_lm.max_context_length - PROMPT_TOKENS)
    shared_prompt = random.choices(vocabulary, k=shared_length)
    beams_by_handle = {
        CacheHandle(): [shared_prompt + random.choices(vocabulary, k=_STORY_PROMPT_TOKENS)]
        * _BEAM_WIDTH
        for _ in range(story_count)
    }
    for _ in range(step_count):
        for beams in beams_by_handle.values():
            beams[:] = [[*random.choice(beams), random.choice(vocabulary)] for _ in beams]
        requests = [
            ScheduledRequest(handle, list(map(LogitsQuery, beams)))
            for handle, beams in beams_by_handle.items()
        ]
        is_complete = False
        while not is_complete:  # Chunked prefill.
            start_time = time.perf_counter()
            logits, step_results = causal_lm.forward(requests)
            is_complete = all(result.is_complete for result in step_results)
        logits[0, 0].item()  # Synchronizes with the device.
        seconds = time.perf_counter() - start_time
        yield [query for request in requests for query in request.queries], logits, seconds
