from types import SimpleNamespace

import psutil
import pytest

from c2t import ModelsUnavailable
from c2t.models.devices import host_memory
from tests.c2t.conftest import create_writer

GB = 10**9
REQUIRED_BYTES = {"int8": 4 * GB, "int4": 3 * GB}


def set_free_memory(monkeypatch, available_bytes, swap_bytes=0):
    monkeypatch.setattr(
        psutil, "virtual_memory", lambda: SimpleNamespace(available=available_bytes)
    )
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=swap_bytes))


@pytest.mark.parametrize(
    ("precision", "available_gb", "swap_gb", "expected"),
    [
        ("auto", 5, 0, "auto"),
        ("auto", 3.5, 9, "int4"),
        ("auto", 2, 2, "int4"),
        ("int8", 3.5, 1, "int8"),
        ("float32", 1, 0, "float32"),
    ],
)
def test_auto_selects_int4_when_int8_does_not_fit(
    monkeypatch, caplog, precision, available_gb, swap_gb, expected
):
    set_free_memory(monkeypatch, available_gb * GB, swap_gb * GB)
    assert host_memory.select_precision("model", precision, REQUIRED_BYTES) == expected
    assert ("runs in int4" in caplog.text) == (expected == "int4")


def test_cgroup_limit_overrides_host_memory(monkeypatch):
    set_free_memory(monkeypatch, 64 * GB, 64 * GB)
    monkeypatch.setattr(host_memory, "_read_cgroup_limits", lambda: [2 * GB])
    with pytest.raises(ModelsUnavailable, match=r"in int4, and 2\.0 GB is available"):
        host_memory.select_precision("model", "auto", REQUIRED_BYTES)


def test_insufficient_memory_error_reports_requirement_and_smaller_model(
    monkeypatch, tiny_model_env
):
    set_free_memory(monkeypatch, 1000)
    writer = create_writer(
        tiny_model_env["C2T_RU_LM"], tiny_model_env["C2T_RU_MLM"], precision="auto"
    )
    with pytest.raises(ModelsUnavailable, match=r"needs [\d.]+ GB of memory.*SmolLM2-360M"):
        writer.load("ru")
