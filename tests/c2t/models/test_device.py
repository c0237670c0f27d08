import os
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import torch

from c2t import DeviceUnusable
from c2t.models.devices import cuda_graphs
from c2t.models.devices.device import choose_device

pytestmark = pytest.mark.skipif(
    torch.cuda.is_available(), reason="requires a machine without a usable GPU"
)


def test_unusable_cuda_device_error_suggests_cpu():
    with pytest.raises(DeviceUnusable, match="C2T_DEVICE=cpu"):
        choose_device("cuda")


def test_auto_device_raises_when_torch_cannot_use_detected_gpu(tmp_path, monkeypatch):
    nvidia_smi = tmp_path / "nvidia-smi"
    nvidia_smi.write_text("#!/bin/sh\necho 'GPU 0: NVIDIA RTX A6000'\n")
    nvidia_smi.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DeviceUnusable, match="C2T_DEVICE=cpu"):
        choose_device("auto")
    assert choose_device("cpu").type == "cpu"


def test_paged_attention_matches_packed_attention_in_triton_interpreter(pytestconfig):
    pytest.importorskip("triton")
    # Triton reads `TRITON_INTERPRET` at import, so the check runs in a subprocess.
    result = subprocess.run(
        [sys.executable, "-m", "tests.c2t.models.paged_attention_check"],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"TRITON_INTERPRET": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("is_graph_valid", [True, False], ids=["valid", "empty"])
def test_cuda_graph_is_used_only_if_it_matches_eager_output(monkeypatch, caplog, is_graph_valid):
    calls = []

    def forward(x):
        calls.append((x, x * 10))
        return calls[-1][1]

    def replay_graph():
        captured_input, captured_output = calls[1]
        if is_graph_valid:
            captured_output.copy_(captured_input * 10)

    cuda = MagicMock(**{"CUDAGraph.return_value.replay": replay_graph})
    cuda.memory_reserved.return_value = 0
    monkeypatch.setattr(cuda_graphs, "torch", SimpleNamespace(cuda=cuda, nan=torch.nan))
    model = SimpleNamespace(
        device=torch.device("cuda:1"), dtype=torch.float32, config=SimpleNamespace(hidden_size=2)
    )
    graph_runner = cuda_graphs.CUDAGraphRunner(forward, model)
    for row in ([0.0, 1.0], [0.0, 1.0], [2.0, 0.0], [3.0, 1.0]):
        assert graph_runner(torch.tensor([row])).tolist() == [[10 * x for x in row]]
    assert (len(calls), "disagrees" in caplog.text) == ((3, False) if is_graph_valid else (5, True))
    cuda.device.assert_called_with(torch.device("cuda:1"))
