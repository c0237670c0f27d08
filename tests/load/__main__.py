import asyncio
import atexit
import gc
import json
import tempfile
from pathlib import Path

import typer

from c2t.settings import Settings
from tests import tiny_models
from tests.load import benchmarks
from tests.load.fault_injection import run_fault_injection

app = typer.Typer(add_completion=False, help="Measure the real bot and workers on loopback.")


def _run_benchmark(benchmark, *, real_models=False, **arguments):
    """Run `benchmark` and print its result as JSON.

    Workers load the English model pair if `real_models` is set, otherwise tiny random models.
    """
    with tempfile.TemporaryDirectory() as model_directory:
        models = (
            _get_model_environment()
            if real_models
            else tiny_models.build_model_pair(Path(model_directory))
        )
        gc.freeze()  # A GC pass over torch's objects would block the fake Bot API server.
        atexit.register(gc.unfreeze)  # Otherwise Triton's bindings report leaks at exit.
        print(json.dumps(asyncio.run(benchmark(models, **arguments)), indent=1))


def _get_model_environment():
    settings = Settings.load()
    names = ("data_dir", "models", "en_lm", "en_mlm", "device", "precision")
    return {f"C2T_{name.upper()}": getattr(settings, name) or "" for name in names}


@app.command("latency")
def run_latency_test(requests: int = 15):
    """Measure acknowledgement latency and time to first token on the English model pair."""
    _run_benchmark(benchmarks.measure_latency, real_models=True, requests=requests)


@app.command("crowd")
def run_concurrency_test(
    chats: int = 500, per_second: float = 10, workers: int = 2, real_models: bool = False
):
    """Measure acknowledgement latency with many concurrent chats and several workers."""
    _run_benchmark(
        benchmarks.measure_concurrent_chats,
        real_models=real_models,
        chats=chats,
        per_second=per_second,
        workers=workers,
    )


@app.command("memory")
def run_memory_test(requests: int = 10_000):
    """Measure each process's memory usage against the number of requests."""
    _run_benchmark(benchmarks.measure_memory, requests=requests)


@app.command("faults")
def run_fault_injection_test(
    requests: int = 1000, kills: int = 12, workers: int = 2, seed: int = 1
):
    """Count lost and duplicated responses under process kills and Bot API errors."""
    _run_benchmark(run_fault_injection, requests=requests, kills=kills, workers=workers, seed=seed)


app()
