"""Continuous batching: each step batches the model calls of all scheduled requests.

A step has three phases: schedule the requests, run the models, and postprocess the results.
"""

import logging
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn

from c2t.decoding.model_calls import (
    DecodingGenerator,
    GuidanceQuery,
    ModelCall,
    NextTokenCall,
)
from c2t.engine.handle import RequestHandle
from c2t.engine.logits_processing import (
    compute_guidance_scores,
    compute_results,
    select_vocabulary_subset,
)
from c2t.engine.scheduler import UNLIMITED_BUDGET, Scheduler, TokenUsage
from c2t.errors import DeviceUnusable
from c2t.models.devices.device import check_device, is_out_of_memory
from c2t.models.devices.memory_manager import DeviceMemoryManager
from c2t.models.model_pair import ModelPair
from c2t.models.prefix_cache import CacheHandle, LogitsQuery, ScheduledRequest

log = logging.getLogger(__name__)


@dataclass(eq=False)
class RunningRequest(TokenUsage):
    """The engine's state for one request: its generator and its pending model calls."""

    handle: RequestHandle[Any]
    generator: DecodingGenerator[None]
    model_calls: Sequence[ModelCall] = ()
    cache_handle: CacheHandle = field(default_factory=CacheHandle)
    guidance_scores: dict[GuidanceQuery, Tensor] = field(default_factory=dict)


type TokenBudgets = Mapping[RunningRequest, int]
type ResultsByRequest = dict[RunningRequest, list[Any]]


class Engine:
    """Batches the requests for one model pair.

    `add_request` is thread-safe. All other methods must be called from a single thread.
    """

    def __init__(
        self,
        pair: ModelPair,
        memory_manager: DeviceMemoryManager,
        max_batch_size: int,
        scheduler: Scheduler,
    ) -> None:
        self.pair = pair
        self._memory_manager = memory_manager
        self.running_requests: list[RunningRequest] = []
        self._new_requests: deque[RunningRequest] = deque()
        self._max_batch_size = self._batch_size_limit = max_batch_size
        self._scheduler = scheduler
        self._guidance_stream = (
            torch.cuda.Stream(pair.device) if pair.device.type == "cuda" else None
        )

    @property
    def has_unfinished_requests(self) -> bool:
        return bool(self._new_requests or self.running_requests)

    def add_request(
        self,
        handle: RequestHandle[Any],
        generator: DecodingGenerator[None],
        estimated_cost: int = 0,
    ) -> None:
        self._new_requests.append(RunningRequest(handle, generator, estimated_cost=estimated_cost))

    def admit_new_requests(self) -> None:
        while self._new_requests:
            self.running_requests.append(self._new_requests.popleft())

    @torch.inference_mode()
    def step(self) -> None:
        token_budgets = self._schedule_requests()
        results, requests_to_retry = self._run_batch(token_budgets)
        self._postprocess_results(results, requests_to_retry)

    def _schedule_requests(self) -> TokenBudgets:
        """Finish stopped requests, start newly scheduled ones, and return the token budgets."""
        for request in [request for request in self.running_requests if request.handle.stopped]:
            self._finish_request(request)
        token_budgets = self._scheduler.schedule(self.running_requests, self._batch_size_limit)
        for request, budget in token_budgets.items():
            if budget and not request.model_calls:
                request.handle.start_timer()
                self._resume_generator(request, None)
        return {request: budget for request, budget in token_budgets.items() if request.model_calls}

    def _run_batch(
        self, token_budgets: TokenBudgets
    ) -> tuple[ResultsByRequest, list[RunningRequest]]:
        """Run the models, and return the valid results and the requests to retry in isolation.

        A failed forward pass loses only the KV cache, because every model call can be repeated.
        """
        scheduled = [request for request, budget in token_budgets.items() if budget]
        if not scheduled:
            return {}, []
        try:
            results = self._run_models(token_budgets)
        except Exception as error:
            self.pair.causal_lm.reset_cache()
            if is_out_of_memory(error) and len(scheduled) > 1:
                self._batch_size_limit = len(scheduled) // 2
                log.warning("Out of memory: batch size reduced to %d.", self._batch_size_limit)
                return {}, []
            # Log the original error: after a sticky CUDA error, the retries raise only secondary
            # errors.
            log.warning("A step of %d requests failed.", len(scheduled), exc_info=True)
            return {}, scheduled
        nan_requests = [request for request, values in results.items() if None in values]
        if nan_requests:
            self.pair.causal_lm.reset_cache()
        for request in nan_requests:
            del results[request]
        return results, nan_requests

    def _postprocess_results(
        self, results: ResultsByRequest, requests_to_retry: list[RunningRequest]
    ) -> None:
        """Send `results` to the generators, and retry the failed requests."""
        for request, values in results.items():
            self._resume_generator(request, values)
        for request in requests_to_retry:
            self._retry_in_isolation(request)
        if not self.has_unfinished_requests:
            self._batch_size_limit = self._max_batch_size

    def _retry_in_isolation(self, request: RunningRequest) -> None:
        """Rerun `request` alone on an uncorrupted KV cache, so only the faulty request fails."""
        try:
            while not (results := self._run_models({request: UNLIMITED_BUDGET}).get(request)):
                if request.handle.stopped:
                    return
            if None in results:
                raise _build_nan_error(self.pair.precisions[0])
        except Exception as error:
            self.pair.causal_lm.reset_cache()
            self._finish_request(request, self._diagnose_error(error))
        else:
            self._resume_generator(request, results)

    def _run_models(self, token_budgets: TokenBudgets) -> ResultsByRequest:
        """Run each model once, and return results for the requests whose prefill is complete."""
        self._memory_manager.move_to_device(self.pair.models)
        scheduled = [request for request, budget in token_budgets.items() if budget]
        guidance_scores = self._update_guidance_scores(scheduled)
        batch = [
            ScheduledRequest(
                request.cache_handle, list(map(_build_logits_query, request.model_calls)), budget
            )
            for request, budget in token_budgets.items()
        ]
        logits, step_results = self.pair.causal_lm.forward(batch, self._select_lm_head(scheduled))
        if self._guidance_stream:
            torch.cuda.current_stream(self.pair.device).wait_stream(self._guidance_stream)
        completed = []
        for request, step_result in zip(token_budgets, step_results, strict=True):
            self._scheduler.record_usage(request, step_result.token_count)
            if step_result.is_complete:
                completed.append(request)
        calls = [call for request in completed for call in request.model_calls]
        results = iter(compute_results(self.pair, calls, logits, guidance_scores) if calls else ())
        return {request: list(islice(results, len(request.model_calls))) for request in completed}

    def _select_lm_head(self, requests: list[RunningRequest]) -> nn.Module | None:
        """Return the language's reduced LM head, or None if a call needs the full vocabulary."""
        subset = self.pair.language_vocabulary
        calls = (call for request in requests for call in request.model_calls)
        is_sufficient = subset.lm_head and all(
            select_vocabulary_subset(self.pair, call) is subset for call in calls
        )
        return subset.lm_head if is_sufficient else None

    def _update_guidance_scores(
        self, requests: list[RunningRequest]
    ) -> dict[GuidanceQuery, Tensor]:
        """Return scores for the guidance queries of `requests`, computing only uncached ones.

        On a GPU the masked LM runs on its own CUDA stream, concurrently with the causal LM.
        """
        scores = {
            query: cached_scores
            for request in requests
            for query, cached_scores in request.guidance_scores.items()
        }
        queries_by_request = {
            request: _get_guidance_queries(request.model_calls) for request in requests
        }
        uncached_queries = dict.fromkeys(
            query
            for queries in queries_by_request.values()
            for query in queries
            if query not in scores
        )
        with torch.cuda.stream(self._guidance_stream) if self._guidance_stream else nullcontext():
            scores |= compute_guidance_scores(self.pair, list(uncached_queries))
        for request, queries in queries_by_request.items():
            if queries:
                request.guidance_scores = {query: scores[query] for query in queries}
        return scores

    def _resume_generator(self, request: RunningRequest, results: list[Any] | None) -> None:
        """Send `results` to the request's generator, and store the model calls that it yields."""
        try:
            calls = request.generator.send(results)  # type: ignore[arg-type]
            while not calls:
                calls = request.generator.send([])
            request.model_calls = calls
        except StopIteration:
            self._finish_request(request)
        except Exception as error:
            self._finish_request(request, error)

    def _diagnose_error(self, error: Exception) -> Exception:
        """Return `DeviceUnusable` if the device now fails its check, and otherwise `error`.

        Some CUDA errors are sticky: every later CUDA call in the process fails.
        """
        if is_out_of_memory(error):
            return error.with_traceback(None)  # The traceback's frames reference the tensors.
        try:
            check_device(self.pair.device)
        except DeviceUnusable as device_error:
            return device_error
        return error

    def _finish_request(self, request: RunningRequest, error: Exception | None = None) -> None:
        self.running_requests.remove(request)
        request.model_calls = ()
        request.cache_handle.recent_paths.clear()
        if error:
            request.handle.set_exception(error)
        else:
            request.handle.finish()


def step_engines(engines: Sequence[Engine], scheduler: Scheduler) -> None:
    """Run one scheduler round: admit new requests, then step each of `engines` once."""
    for engine in engines:
        engine.admit_new_requests()
    scheduler.begin_round([request for engine in engines for request in engine.running_requests])
    for engine in engines:
        engine.step()


def _build_nan_error(precision: str) -> Exception:
    return FloatingPointError(f"The model gave NaN in {precision}. Try another C2T_PRECISION.")


def _build_logits_query(call: ModelCall) -> LogitsQuery:
    if isinstance(call, NextTokenCall):
        return LogitsQuery(call.context_token_ids, 1, call.pinned_prefix_length)
    return LogitsQuery(
        (*call.context_token_ids, *call.continuation_token_ids[:-1]),
        len(call.continuation_token_ids),
        call.pinned_prefix_length,
    )


def _get_guidance_queries(calls: Sequence[ModelCall]) -> list[GuidanceQuery]:
    return [
        term.query
        for call in calls
        if isinstance(call, NextTokenCall)
        for term in call.guidance_terms
    ]
