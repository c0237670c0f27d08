"""Prefix cache: a trie that maps the token prefixes of all requests to KV cache slots.

Contexts with a common prefix share its slots. Forking and backtracking therefore copy nothing, a
shared chat prompt is prefilled once, and decoding methods need not know what is cached. When the
cache is full, the least recently used slots are evicted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c2t.errors import SettingsError

_MAX_UNCHUNKED_TOKENS = 16
"""Longer uncached spans use chunked prefill, so that other requests continue to decode."""
_UNSHARED_SUFFIX_LENGTH = 8
"""Number of trailing context tokens for which a request never reuses another request's slots.

Keys and values that another request computed while decoding in a batch have different
floating-point rounding, so reusing them would make seeded generation nondeterministic.
"""
_ROOT_SLOT = -1

SlotArray = NDArray[np.int64]
TokenIds = tuple[int, ...]


class LogitsQuery(NamedTuple):
    """A query for the logits after each of the last `logits_to_keep` tokens of `token_ids`."""

    token_ids: Sequence[int]
    logits_to_keep: int = 1
    pinned_prefix_length: int = 0
    """Number of leading tokens that are retained when the context is truncated."""


@dataclass(eq=False, slots=True)
class CacheHandle:
    """Identifies one request to the prefix cache."""

    recent_paths: dict[TokenIds, tuple[SlotArray, int]] = field(default_factory=dict)
    """Maps each context of the last step to its slots and the serial number of its last slot."""


class ScheduledRequest(NamedTuple):
    """One request's queries and prefill token budget for one step."""

    cache_handle: CacheHandle
    queries: Sequence[LogitsQuery]
    token_budget: int = 1 << 30
    """Prefill budget. With 0 the request is not run, but its slots are protected from eviction."""


class ModelInput(NamedTuple):
    """The model input for one request.

    `logit_indices` indexes `token_ids`, and is None while a chunked prefill is incomplete.
    """

    token_ids: list[int]
    positions: list[int]
    slots: list[int]
    kv_indices: SlotArray
    attention_mask: NDArray[np.bool_]  # [tokens, KV indices]
    logit_indices: list[int] | None


def truncate_to_context(queries: Sequence[LogitsQuery], max_context_length: int) -> list[TokenIds]:
    """Return each query's token ids, truncated to `max_context_length`.

    The truncation offset advances in strides, because each change requires a new prefill.
    """
    max_query_length = max(len(query.token_ids) for query in queries)
    if max_query_length <= max_context_length:
        return [tuple(query.token_ids) for query in queries]

    def truncate_tokens(
        token_ids: Sequence[int], logits_to_keep: int, pinned_length: int
    ) -> TokenIds:
        pinned_length = min(
            pinned_length,
            max_context_length - max(logits_to_keep, max_context_length // 8),
            len(token_ids) - logits_to_keep,
        )
        stride = max(
            1,
            min(
                (max_context_length - pinned_length) // 2,
                max_context_length - pinned_length - logits_to_keep,
            ),
        )
        # Rows whose scores are compared use the longest row's offset, if enough tokens remain.
        shared_offset, query_offset = (
            max(0, -((max_context_length - length) // stride)) * stride
            for length in (max_query_length, len(token_ids))
        )
        dropped_count = (
            shared_offset
            if len(token_ids) - pinned_length - shared_offset >= logits_to_keep + stride // 4
            else query_offset
        )
        return (*token_ids[:pinned_length], *token_ids[pinned_length + dropped_count :])

    return [truncate_tokens(*query) for query in queries]


class PrefixCache:
    """Allocates `capacity` KV cache slots, with prefix sharing and LRU eviction.

    `prefill_chunk_size` is the chunked prefill token budget per step, shared by all requests.
    """

    def __init__(self, capacity: int, max_context_length: int, prefill_chunk_size: int) -> None:
        self._prefill_chunk_size = prefill_chunk_size
        self.capacity = capacity
        self._max_context_length = max_context_length
        self._step = self._last_serial_number = 0
        self._parent_slots = [_ROOT_SLOT] * capacity
        self._token_ids = [0] * capacity
        self._depths = np.zeros(capacity, np.int64)
        self._last_used_steps = np.zeros(capacity, np.int64)
        self._mask_columns = np.zeros(capacity, np.int64)
        self.clear()

    def clear(self) -> None:
        self._children: dict[tuple[int, int], list[int]] = {}
        self._owners: list[CacheHandle | None] = [None] * self.capacity
        self._serial_numbers = [0] * self.capacity
        self._free_slots = list(reversed(range(self.capacity)))

    def allocate_slots(self, requests: Sequence[ScheduledRequest]) -> list[ModelInput | None]:
        """Allocate slots for uncached tokens, and return the model input for each request.

        `requests` is in priority order. A request that does not fit gets None and must be retried.
        """
        self._step += 1
        self._free_slot_count, self._prefill_budget = self.capacity, self._prefill_chunk_size
        return [self._allocate_request(*request) for request in requests]

    def _allocate_request(
        self, cache_handle: CacheHandle, queries: Sequence[LogitsQuery], token_budget: int
    ) -> ModelInput | None:
        contexts = truncate_to_context(queries, self._max_context_length)
        paths = [
            self._match_prefix(cache_handle, c, q.logits_to_keep)
            for c, q in zip(contexts, queries, strict=True)
        ]
        cached_slots = self._get_unique_slots(paths)
        uncached_count = _count_uncached_tokens(contexts, paths)
        required_slot_count = uncached_count + int(
            np.count_nonzero(self._last_used_steps[cached_slots] != self._step)
        )
        if required_slot_count > self._free_slot_count:
            if self._free_slot_count == self.capacity:
                raise SettingsError(
                    f"One step of a story needs {required_slot_count} tokens, and the cache holds "
                    f"{self.capacity}. Raise C2T_CACHE_TOKENS."
                )
            return None
        self._free_slot_count -= required_slot_count
        self._last_used_steps[cached_slots] = self._step
        prefill_lengths = [
            len(c) - q.logits_to_keep - len(p)
            for c, q, p in zip(contexts, queries, paths, strict=True)
        ]
        is_chunked, chunk_budget = (
            max(prefill_lengths) > _MAX_UNCHUNKED_TOKENS,
            min(token_budget, self._prefill_budget),
        )
        # Never prefill a single token: a one-row matmul has different floating-point rounding.
        if not token_budget or (is_chunked and chunk_budget < 2):
            self._record_recent_paths(cache_handle, contexts, paths)
            return None
        if is_chunked:
            self._prefill_budget -= min(max(prefill_lengths), chunk_budget)
            if max(prefill_lengths) > chunk_budget:
                row = prefill_lengths.index(max(prefill_lengths))
                chunk = contexts[row][: len(paths[row]) + chunk_budget]
                return self._build_model_input(cache_handle, [chunk], [paths[row]], [0])._replace(
                    logit_indices=None
                )
        return self._build_model_input(
            cache_handle, contexts, paths, [query.logits_to_keep for query in queries]
        )

    def _build_model_input(
        self,
        cache_handle: CacheHandle,
        contexts: list[TokenIds],
        paths: list[SlotArray],
        logit_counts: list[int],
    ) -> ModelInput:
        # Maps each slot to compute to its path from the root.
        paths_by_slot: dict[int, SlotArray] = {}
        new_slots: dict[tuple[int, int], int] = {}
        logit_slots: list[int] = []
        for row, (context, logits_to_keep) in enumerate(zip(contexts, logit_counts, strict=True)):
            cached_length = len(paths[row])
            path = np.empty(len(context), np.int64)
            path[:cached_length] = paths[row]
            slot = int(path[cached_length - 1]) if cached_length else _ROOT_SLOT
            for position in range(cached_length, len(context)):
                edge = slot, context[position]
                if edge not in new_slots:
                    new_slots[edge] = self._insert_token(cache_handle, *edge, position)
                path[position] = slot = new_slots[edge]
            start = min(cached_length, len(context) - logits_to_keep)
            slots = path[start:].tolist()
            for end, slot in enumerate(slots, start + 1):
                paths_by_slot[slot] = path[:end]
            logit_slots += slots[len(slots) - logits_to_keep :]
            paths[row] = path
        self._record_recent_paths(cache_handle, contexts, paths)
        kv_indices = self._get_unique_slots(paths)
        self._mask_columns[kv_indices] = np.arange(len(kv_indices))
        attention_mask = np.zeros((len(paths_by_slot), len(kv_indices)), bool)
        for row, path in enumerate(paths_by_slot.values()):
            attention_mask[row, self._mask_columns[path]] = True
        index_by_slot = {slot: index for index, slot in enumerate(paths_by_slot)}
        return ModelInput(
            token_ids=[self._token_ids[slot] for slot in paths_by_slot],
            positions=[len(path) - 1 for path in paths_by_slot.values()],
            slots=list(paths_by_slot),
            kv_indices=kv_indices,
            attention_mask=attention_mask,
            logit_indices=[index_by_slot[slot] for slot in logit_slots],
        )

    def _match_prefix(
        self, cache_handle: CacheHandle, context: TokenIds, logits_to_keep: int
    ) -> SlotArray:
        """Return the slots of the longest prefix of `context` that is cached and reusable."""
        path, serial_number = cache_handle.recent_paths.get(context[:-1], (None, 0))
        if path is not None and self._serial_numbers[path[-1]] == serial_number:
            children = self._children.get((int(path[-1]), context[-1]), ())
            owned_slots = [slot for slot in children if self._owners[slot] is cache_handle]
            return np.append(path, owned_slots[0]) if owned_slots else path
        shareable_length = len(context) - max(logits_to_keep, _UNSHARED_SUFFIX_LENGTH)
        matching_slots, last_slot = [_ROOT_SLOT], _ROOT_SLOT
        for position, token_id in enumerate(context):
            matching_slots = [
                slot for end in matching_slots for slot in self._children.get((end, token_id), ())
            ]
            owned_slots = [slot for slot in matching_slots if self._owners[slot] is cache_handle]
            if owned_slots or (matching_slots and position < shareable_length):
                last_slot = (owned_slots or matching_slots)[0]
            elif not matching_slots:
                break
        slots = []
        while last_slot != _ROOT_SLOT:
            slots.append(last_slot)
            last_slot = self._parent_slots[last_slot]
        return np.array(slots[::-1], np.int64)

    def _record_recent_paths(
        self, cache_handle: CacheHandle, contexts: list[TokenIds], paths: list[SlotArray]
    ) -> None:
        cache_handle.recent_paths = {
            context[: len(path)]: (path, self._serial_numbers[path[-1]])
            for context, path in zip(contexts, paths, strict=True)
            if len(path)
        }

    def _get_unique_slots(self, paths: list[SlotArray]) -> SlotArray:
        """Return the unique slots of `paths` in order of first occurrence.

        This makes the floating-point summation order independent of slot numbers.
        """
        if len(paths) == 1:
            return paths[0]
        all_slots = np.concatenate(paths)
        order = np.arange(len(all_slots))
        self._mask_columns[all_slots] = len(all_slots)
        np.minimum.at(self._mask_columns, all_slots, order)
        unique_slots: SlotArray = all_slots[self._mask_columns[all_slots] == order]
        return unique_slots

    def _insert_token(
        self, cache_handle: CacheHandle, parent: int, token_id: int, position: int
    ) -> int:
        if not self._free_slots:
            self._evict_slots()
        slot = self._free_slots.pop()
        self._last_serial_number += 1
        self._parent_slots[slot], self._token_ids[slot], self._owners[slot] = (
            parent,
            token_id,
            cache_handle,
        )
        self._serial_numbers[slot], self._depths[slot] = self._last_serial_number, position
        self._last_used_steps[slot] = self._step
        self._children.setdefault((parent, token_id), []).append(slot)
        return slot

    def _evict_slots(self) -> None:
        """Evict the least recently used slots, leaves first: using a slot also uses its parent."""
        lru_slots = np.lexsort((-self._depths, self._last_used_steps))[: 1 + self.capacity // 128]
        self._free_slots = lru_slots[self._last_used_steps[lru_slots] != self._step].tolist()
        for slot in self._free_slots:
            edge = self._parent_slots[slot], self._token_ids[slot]
            self._children[edge].remove(slot)
            if not self._children[edge]:
                del self._children[edge]
            self._serial_numbers[slot], self._owners[slot] = 0, None


def _count_uncached_tokens(contexts: list[TokenIds], paths: list[SlotArray]) -> int:
    """Return the number of new slots required. An uncached prefix shared by rows counts once."""
    suffixes = sorted(
        (int(path[-1]) if len(path) else _ROOT_SLOT, *context[len(path) :])
        for context, path in zip(contexts, paths, strict=True)
    )
    shared_count = sum(max(1, _get_common_prefix_length(*pair)) for pair in pairwise(suffixes))
    return sum(map(len, suffixes)) - shared_count - 1


def _get_common_prefix_length(left: TokenIds, right: TokenIds) -> int:
    mismatch_indices = (
        index for index, (a, b) in enumerate(zip(left, right, strict=False)) if a != b
    )
    return next(mismatch_indices, min(len(left), len(right)))
