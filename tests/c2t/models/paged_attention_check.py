"""Compares `PagedBatch` with `PackedBatch`, on a GPU or, as a script, in Triton's interpreter."""

from random import Random

import torch

from c2t.models.attention import PackedBatch
from c2t.models.devices.batch_layouts import PagedBatch
from c2t.models.prefix_cache import CacheHandle, LogitsQuery, PrefixCache, ScheduledRequest

CAPACITY = 400


def assert_paged_attention_matches(device, dtype, head_count, kv_head_count, head_size):
    """Run a prefill and two steps of forking beams, on a cache whose unwritten slots are NaN."""
    random, prefix_cache = Random(0), PrefixCache(CAPACITY, 256, 512)
    torch.manual_seed(0)
    expected_cache = torch.full((2, CAPACITY + 1, kv_head_count, head_size), torch.nan)
    cache = expected_cache.to(device, dtype, copy=True)
    beams_by_handle = {CacheHandle(): [[5] * length] for length in (140, 1, 17)}
    for _ in range(3):
        for beams in beams_by_handle.values():
            beams[:] = [
                random.choice(beams) + random.choices(range(9), k=random.randint(1, 4))
                for _ in range(4)
            ]
        model_inputs = prefix_cache.allocate_slots(
            [
                ScheduledRequest(handle, list(map(LogitsQuery, beams)))
                for handle, beams in beams_by_handle.items()
            ]
        )
        packed = PackedBatch(model_inputs)
        paged = PagedBatch.from_inputs(model_inputs, CAPACITY, torch.device(device))
        token_count = len(packed.slots)
        qkv = [
            torch.randn(count, len(paged.slots), head_size).to(dtype).transpose(0, 1)
            for count in (head_count, kv_head_count, kv_head_count)
        ]
        expected = packed.attend(expected_cache, *(x[:token_count].float() for x in qkv), None)
        output = paged.attend(cache, *(x.to(device) for x in qkv), None).cpu().float()
        tolerance = max(1e-5, 4 * torch.finfo(dtype).eps)
        torch.testing.assert_close(output[:token_count], expected, atol=tolerance, rtol=tolerance)
        assert not output[token_count:].any()


if __name__ == "__main__":
    assert_paged_attention_matches("cpu", torch.float32, 6, 2, 24)
