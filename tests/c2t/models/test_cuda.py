"""Tests that require an NVIDIA GPU. `make test-cuda` runs them."""

import warnings
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch
from transformers import AutoConfig, AutoModel

from c2t import ModelsUnavailable, Options
from c2t.engine import engine_pool
from c2t.evaluation.benchmark.random_weights import OFFLINE_CONFIGS
from c2t.languages.default_models import DEFAULT_MODELS
from c2t.models import precision
from c2t.models.devices.batch_layouts import PaddedBatch, PagedBatch
from c2t.models.devices.cuda_graphs import CUDAGraphRunner
from c2t.models.loader import ModelLoader
from c2t.models.masked_lm import FillMaskInput
from c2t.models.precision import MAX_DIVERGENCE, compute_kl_divergence
from c2t.models.prefix_cache import CacheHandle, LogitsQuery, ScheduledRequest
from c2t.parsing.storyline import Storyline
from c2t.settings import Settings
from tests import tiny_models
from tests.c2t.conftest import create_writer
from tests.c2t.models.paged_attention_check import assert_paged_attention_matches

STORYLINE = Storyline("Кот вышел.", ("старый забор",))
GB = 10**9

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU"),
]


@pytest.fixture(scope="module")
def model_directories(tmp_path_factory):
    directory = tmp_path_factory.mktemp("models")
    shape = {"intermediate_size": 64, "num_key_value_heads": 1, "head_dim": 16}
    lm = tiny_models.save_causal_lm(
        directory / "lm", model_type="qwen3", num_hidden_layers=1, **shape
    )
    return lm, tiny_models.save_masked_lm(directory / "mlm", num_hidden_layers=1)


@pytest.fixture(scope="module", params=["eager", "graphs", "graphs without Triton"])
def gpu_writer(request, model_directories, tmp_path_factory):
    has_triton = request.param != "graphs without Triton"
    with create_writer(
        *model_directories,
        device="cuda",
        precision="auto",
        cuda_graphs=request.param != "eager",
        data_dir=tmp_path_factory.mktemp("data"),
    ) as writer:
        with pytest.MonkeyPatch.context() as patch:
            if not has_triton:
                patch.setattr(PagedBatch, "attend", Mock(side_effect=RuntimeError("no compiler")))
            gpu_forward = writer.load("ru").causal_lm.gpu_forward
        assert gpu_forward.layout_class is (PagedBatch if has_triton else PaddedBatch)
        yield writer


def set_free_gpu_memory(monkeypatch, free_bytes):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free_bytes, free_bytes))


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [
        (torch.float16, (16, 4, 128)),
        (torch.bfloat16, (32, 8, 128)),
        (torch.float16, (16, 16, 96)),
        (torch.float32, (6, 2, 24)),
    ],
)
def test_paged_attention_matches_packed_attention(dtype, shape):
    assert_paged_attention_matches("cuda", dtype, *shape)


def test_gpu_logits_match_cpu_logits(gpu_writer, model_directories, caplog):
    def compute_logits(pair):
        cache_handle = CacheHandle()
        with torch.inference_mode():
            steps = [
                pair.causal_lm.forward(
                    [ScheduledRequest(cache_handle, [LogitsQuery(range(5, n))])]
                )[0]
                for n in range(15, 20)
            ]
            fill_mask_inputs = [FillMaskInput("Кот вышел " * n, 1, " снег") for n in range(1, 5)]
            mask_logits = [pair.masked_lm.forward(fill_mask_inputs[n : n + 2]) for n in range(3)]
            return torch.cat(steps).cpu(), torch.cat(mask_logits).cpu()

    cpu_logits, gpu_logits = (
        compute_logits(create_writer(*model_directories).load("ru")),
        compute_logits(gpu_writer.load("ru")),
    )
    for expected, actual in zip(cpu_logits, gpu_logits, strict=True):
        assert compute_kl_divergence(expected, actual) <= MAX_DIVERGENCE
        torch.testing.assert_close(actual, expected, atol=0.02, rtol=0.02)
    assert "CUDA graph" not in caplog.text
    if gpu_writer.settings.cuda_graphs:
        pair = gpu_writer.load("ru")
        assert pair.causal_lm.gpu_forward.graph_runner.validated_graph_count
        assert pair.masked_lm.graph_runner.validated_graph_count


def test_mixed_batch_reads_no_uninitialized_kv_slot(gpu_writer, monkeypatch):
    causal_lm = gpu_writer.load("ru").causal_lm
    causal_lm.reset_cache()
    causal_lm._kv_cache.fill_(torch.inf)
    # Disable `reset_cache`, which the engine calls only after a failed or NaN step.
    monkeypatch.setattr(causal_lm, "reset_cache", None)
    handles = [
        gpu_writer.submit(STORYLINE, Options(method=method, lambda0=5, max_tokens=10), seed=seed)
        for seed in range(8)
        for method in ("classic", "smooth")
    ]
    assert all(handle.result().phrases[0].status != "missing" for handle in handles)


def test_host_synchronizes_once_per_step(gpu_writer):
    def write_story():
        gpu_writer.write(STORYLINE, method="classic", lambda0=0.1, max_tokens=10, seed=0)
        gpu_writer.close()

    for _ in range(3):  # Capturing and validating a graph synchronize too.
        write_story()
    causal_lm = gpu_writer.load("ru").causal_lm
    initial_step_count = causal_lm.step_count
    with warnings.catch_warnings(record=True, action="always") as caught:
        torch.cuda.set_sync_debug_mode("warn")
        try:
            write_story()
        finally:
            torch.cuda.set_sync_debug_mode("default")
    synchronizations = [item for item in caught if "called a synchronizing" in str(item.message)]
    assert len(synchronizations) == causal_lm.step_count - initial_step_count


def test_models_are_offloaded_when_languages_exceed_gpu_memory(
    model_directories, tmp_path, monkeypatch
):
    set_free_gpu_memory(monkeypatch, GB + 150_000_000)  # Two models' CUDA graph budgets.
    monkeypatch.setattr(engine_pool, "_TIME_SLICE_SECONDS", 0)
    english_lm = tiny_models.save_causal_lm(tmp_path, num_hidden_layers=1)
    options = Options(method="plain", max_tokens=10)
    with create_writer(
        *model_directories,
        en_lm=str(english_lm),
        device="cuda",
        precision="float16",
        cuda_graphs=True,
    ) as writer:
        sequential_stories = [
            writer.submit(STORYLINE, options, language=language, seed=1).result()
            for language in ("ru", "en")
        ]
        device_types = [
            writer.load(language).causal_lm._model.device.type for language in ("ru", "en")
        ]
        assert device_types == ["cpu", "cuda"]
        concurrent_handles = [
            writer.submit(STORYLINE, options, language=language, seed=1)
            for language in ("ru", "en")
        ]
        assert [handle.result().text for handle in concurrent_handles] == [
            story.text for story in sequential_stories
        ]


def test_load_reports_insufficient_gpu_memory(model_directories, monkeypatch):
    def raise_out_of_memory(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(precision, "move_model", raise_out_of_memory)
    with pytest.raises(ModelsUnavailable, match="not enough memory to load"):
        create_writer(*model_directories, device="cuda").load("ru")
    set_free_gpu_memory(monkeypatch, GB // 2)
    with pytest.raises(ModelsUnavailable, match=r"GPU is too small.*has 0\.5 GB free"):
        create_writer(*model_directories, device="cuda").load("ru")


@pytest.mark.parametrize(
    ("free_gb", "expected_preset"), [(8, "standard"), (12, "standard"), (16, "large")]
)
def test_auto_preset_selects_large_when_gpu_memory_suffices(
    model_directories, monkeypatch, free_gb, expected_preset
):
    set_free_gpu_memory(monkeypatch, free_gb * GB)
    assert (
        create_writer(*model_directories, device="cuda", precision="auto").settings.models
        == expected_preset
    )


def test_10_gb_gpu_fits_standard_preset_and_rejects_large(monkeypatch):
    set_free_gpu_memory(monkeypatch, int(9.5 * GB))
    loader = ModelLoader(Settings(device="cuda"))

    def estimate_bytes(name):
        model_type, sizes = OFFLINE_CONFIGS[name]
        with torch.device("meta"):
            model = AutoModel.from_config(AutoConfig.for_model(model_type, **sizes))
        return sum(loader._estimate_gpu_bytes(SimpleNamespace(build_meta_model=lambda: model)))

    def check_preset(preset):
        pair_bytes = sum(map(estimate_bytes, DEFAULT_MODELS["ru"].pairs[preset]))
        loader.memory_manager.check_capacity(preset, pair_bytes)

    check_preset("standard")
    with pytest.raises(ModelsUnavailable, match="too small for large"):
        check_preset("large")


def test_graph_capture_stops_at_memory_budget_and_after_failure(caplog):
    model = SimpleNamespace(
        device=torch.device("cuda"), dtype=torch.float32, config=SimpleNamespace(hidden_size=1)
    )

    def count_graphs(forward):
        runner = CUDAGraphRunner(forward, model)
        for size in (1, 2, 3) * 3:
            assert runner(torch.ones(size).cuda()).sum().item() == size * 10_000_000
        assert torch.cuda.current_stream() == torch.cuda.default_stream()
        return runner.validated_graph_count

    assert count_graphs(lambda x: x.double().repeat(10_000_000)) == 1
    assert count_graphs(lambda x: x.double().repeat(10_000_000) * x[0].item()) == 0
    assert caplog.text.count("capture failed") == 1
