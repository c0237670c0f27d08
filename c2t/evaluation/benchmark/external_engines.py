"""Measures the prefill and decode throughput of external engines on the same weights."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForCausalLM

from c2t.errors import C2TError
from c2t.evaluation.benchmark.timing import Workload
from c2t.models.devices.device import choose_device
from c2t.models.download import fetch_models
from c2t.models.quantization.runtime import CPU_THREAD_COUNT

PROMPT_TOKENS = 100
"""Approximate length of a zero-shot prompt that requests a story and lists its phrases."""
DECODE_TOKENS = 32
BATCH_SIZE = 8


class Throughput(NamedTuple):
    """Tokens per second, summed over the batch."""

    prefill: float
    decode: float


ThroughputByBatchSize = dict[int, Throughput]
"""Has the keys 1 and `BATCH_SIZE`."""


def estimate_sampling_seconds(
    throughputs: ThroughputByBatchSize, batch_size: int, token_count: float
) -> float:
    """Estimate the latency of `batch_size` samples with `token_count` output tokens in total."""
    return (
        batch_size * PROMPT_TOKENS / throughputs[batch_size].prefill
        + token_count / throughputs[batch_size].decode
    )


def benchmark_llama_cpp(executable: Path, gguf_file: Path) -> ThroughputByBatchSize:
    flags = {"-t": CPU_THREAD_COUNT, "-c": 4096, "-npp": PROMPT_TOKENS, "-ntg": DECODE_TOKENS}
    command = [
        str(executable),
        "-m",
        str(gguf_file),
        "-npl",
        f"1,{BATCH_SIZE}",
        "--output-format",
        "jsonl",
    ]
    command += [str(part) for flag in flags.items() for part in flag]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    rows = [json.loads(line) for line in process.stdout.splitlines() if line.startswith("{")]
    if process.returncode or len(rows) != 2:
        last_error_line = process.stderr.strip().rpartition("\n")[2]
        raise C2TError(f"{executable} gave no timings for {gguf_file}. {last_error_line}")
    return {row["pl"]: Throughput(row["speed_pp"], row["speed_tg"]) for row in rows}


def time_generate(model: Any, batch_size: int, token_count: int) -> float:
    """Return the seconds in which `model.generate` samples `token_count` tokens for each row."""
    shape = batch_size, PROMPT_TOKENS
    prompts = torch.randint(model.config.vocab_size, shape, device=model.device)
    lengths = {"min_new_tokens": token_count, "max_new_tokens": token_count}
    start_time = time.perf_counter()
    model.generate(
        prompts,
        attention_mask=torch.ones_like(prompts),
        do_sample=True,
        top_k=10,
        use_cache=True,  # SmolLM3's config disables it.
        **lengths,
    ).cpu()
    return time.perf_counter() - start_time


def benchmark_transformers_generate(workload: Workload) -> ThroughputByBatchSize:
    """Benchmark transformers' `generate`, in float16 on a GPU and float32 on a CPU."""
    device = choose_device(workload.settings.device)
    [model_directory] = fetch_models(workload.settings.get_model_names(workload.language)[:1])
    dtype = torch.float32 if device.type == "cpu" else torch.float16
    model: Any = AutoModelForCausalLM.from_pretrained(
        model_directory, dtype=dtype, use_kernels=False
    )
    model.to(device)

    throughputs = {}
    for batch_size in (1, BATCH_SIZE):
        time_generate(model, batch_size, 2)  # Warm-up, which triggers kernel selection.
        prefill_seconds, total_seconds = (
            time_generate(model, batch_size, 1),
            time_generate(model, batch_size, 1 + DECODE_TOKENS),
        )
        decode_rate = batch_size * DECODE_TOKENS / (total_seconds - prefill_seconds)
        throughputs[batch_size] = Throughput(
            batch_size * PROMPT_TOKENS / prefill_seconds, decode_rate
        )
    return throughputs
