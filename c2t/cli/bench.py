"""The `c2t bench` command."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from c2t.cli import common
from c2t.errors import C2TError
from c2t.options import OPTIONS

if TYPE_CHECKING:
    from c2t.evaluation.benchmark.engine_comparison import ComparisonRow
    from c2t.evaluation.benchmark.external_engines import ThroughputByBatchSize
    from c2t.evaluation.benchmark.timing import Workload
    from c2t.evaluation.benchmark.transformers_comparison import MethodBenchmark

_ROW_NAMES = ("first-load", "story", "batch", "plain", "fair", "stock")
_EXTERNAL_ENGINE_ROWS = {"story", "batch", "plain"}
_TRANSFORMERS_ENGINE = "transformers"


def _build_file_option(help: str) -> Any:
    return typer.Option(exists=True, dir_okay=False, metavar="FILE", help=help)


def bench(
    context: typer.Context,
    rows: Annotated[
        str | None,
        typer.Option(
            help=f"What to measure, of {', '.join(_ROW_NAMES)}. By default the first four; "
            "first-load and stock for the paper's models, or with one of stock's options."
        ),
    ] = None,
    peer: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help=f"llama-batched-bench, or the word {_TRANSFORMERS_ENGINE}."
        ),
    ] = None,
    gguf: Annotated[
        Path | None, _build_file_option("The same writer in Q8_0, for llama.cpp.")
    ] = None,
    gguf_q4: Annotated[
        Path | None, _build_file_option("The same in Q4_0, to set beside int4.")
    ] = None,
    models: Annotated[str | None, typer.Option(metavar="standard|large|paper")] = None,
    random: Annotated[
        bool,
        typer.Option(
            "--random",
            help="Random weights, briefly on disk. Without --models, at the paper's sizes.",
        ),
    ] = False,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="Whose pair to time; by default your first.")
    ] = None,
    stories: Annotated[int, typer.Option(min=1, help="Single stories timed for each row.")] = 3,
    methods: Annotated[str, typer.Option(help="stock: the methods to time.")] = "classic,smooth",
    at_once: Annotated[str, typer.Option(help="stock: the batch sizes to time.")] = "1,8,32",
    long: Annotated[bool, typer.Option(help="stock: also time a story of 600 tokens.")] = True,
    half: Annotated[
        bool | None,
        typer.Option(help="stock: also time it in bfloat16. By default, if the device has it."),
    ] = None,
    as_json: common.Json = False,
    lm: common.Lm = None,
    mlm: common.Mlm = None,
    device: common.Device = None,
    precision: common.Precision = None,
) -> None:
    """Measure speed, beside llama.cpp or stock transformers."""
    import tempfile

    from c2t.languages.default_models import DEFAULT_MODELS

    method_names = [str(OPTIONS["method"].parse(name)) for name in methods.split(",")]
    if not all(size.strip().isdecimal() and 1 <= int(size) <= 256 for size in at_once.split(",")):
        raise C2TError("--at-once takes numbers from 1 to 256, such as 1,8,32.")
    batch_sizes = sorted({1, *map(int, at_once.split(","))})
    if random and not models:
        models, language = "paper", language or next(iter(DEFAULT_MODELS))
    settings = common.load_settings(
        lm, mlm, models=models, languages=language, device=device, precision=precision
    )
    sources = map(context.get_parameter_source, ("methods", "at_once", "long", "half"))
    has_baseline_option = any(source and source.name == "COMMANDLINE" for source in sources)
    default_rows = (
        ("first-load", "stock")
        if has_baseline_option or settings.models == "paper"
        else _ROW_NAMES[:4]
    )
    requested_rows = set(rows.lower().replace(",", " ").split() if rows else default_rows)
    if not requested_rows or requested_rows - set(_ROW_NAMES):
        raise C2TError(f"--rows takes some of {','.join(_ROW_NAMES)}.")
    executable = _find_llama_cpp(peer, gguf or gguf_q4)

    from c2t.evaluation import load_builtin_storylines
    from c2t.evaluation.benchmark import engine_comparison, random_weights, timing
    from c2t.models.download import fetch_models

    language_code, report = settings.languages[0], dict[str, Any]()
    settings.data_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=settings.data_dir) as temporary_directory:
        overrides: dict[str, object] = {"languages": (language_code,)}
        if random or "first-load" in requested_rows:
            overrides["data_dir"] = Path(temporary_directory)
        if random:
            save_random_models = partial(
                random_weights.save_model_pair,
                settings.get_model_names(language_code),
                language_code,
                Path(temporary_directory),
            )
            overrides[f"{language_code}_lm"], overrides[f"{language_code}_mlm"] = (
                _run_in_subprocess("Making random weights", save_random_models)
            )
        settings = settings.copy_without_remote_model().model_copy(update=overrides)
        fetch_models(settings.get_model_names(language_code))
        storylines = (random_weights.build_storylines if random else load_builtin_storylines)(
            language_code
        )
        workload = timing.Workload(settings, language_code, storylines, stories)
        if "first-load" in requested_rows:
            seconds, peak_memory_gb = _run_in_subprocess(
                "The first load", partial(timing.measure_first_load, workload)
            )
            report |= {"first_load_seconds": seconds, "first_load_peak_gb": peak_memory_gb}
        comparison_rows: list[ComparisonRow] = []
        if requested_rows - {"first-load", "stock"}:
            measurements = _run_in_subprocess(
                "Our engine", partial(engine_comparison.measure_engine, workload, requested_rows)
            )
            external_throughputs = {}
            if peer and requested_rows & _EXTERNAL_ENGINE_ROWS:
                external_throughputs = _benchmark_external_engines(
                    workload, executable, {"int8": gguf, "int4": gguf_q4}
                )
            comparison_rows += engine_comparison.compare_engines(
                measurements,
                external_throughputs.get("int8"),
                external_throughputs.get(measurements.precision),
            )
        timings = (
            _benchmark_against_baseline(workload, method_names, batch_sizes, long, half)
            if "stock" in requested_rows
            else []
        )
    if as_json:
        report["rows"] = [asdict(timing) for timing in timings]
        typer.echo(json.dumps(report | {"measures": [row._asdict() for row in comparison_rows]}))
        return
    if comparison_rows:
        _print_comparison(comparison_rows)
    if timings:
        _print_timings(timings, batch_sizes)
    if report:
        typer.echo(f"The first load took {seconds:.0f} s and {peak_memory_gb:.1f} GB at its peak.")


def _find_llama_cpp(peer: str | None, gguf_file: Path | None) -> Path | None:
    """Return the llama-batched-bench path, or None. `peer` is the file or its directory."""
    if peer == _TRANSFORMERS_ENGINE or not (peer or gguf_file):
        return None
    if not (peer and gguf_file):
        raise C2TError("llama.cpp needs both its program and the weights: give --peer and --gguf.")
    path = Path(peer).expanduser()
    if not (executable := shutil.which(path / "llama-batched-bench" if path.is_dir() else path)):
        raise C2TError(f"--peer: there is no llama-batched-bench at {peer}.")
    return Path(executable).resolve()


def _benchmark_external_engines(
    workload: "Workload", executable: Path | None, gguf_files: dict[str, Path | None]
) -> dict[str, "ThroughputByBatchSize"]:
    """Return the external engine's throughput, keyed by the precision it is compared with."""
    from c2t.evaluation.benchmark import external_engines
    from c2t.settings import Precision

    if not executable:
        throughputs = _run_in_subprocess(
            "transformers' generate",
            partial(external_engines.benchmark_transformers_generate, workload),
        )
        return dict.fromkeys(get_args(Precision), throughputs)
    typer.echo("llama.cpp…", err=True)
    return {
        name: external_engines.benchmark_llama_cpp(executable, file)
        for name, file in gguf_files.items()
        if file
    }


def _benchmark_against_baseline(
    workload: "Workload",
    methods: list[str],
    batch_sizes: list[int],
    include_long_story: bool,
    include_bfloat16: bool | None,
) -> list["MethodBenchmark"]:
    from c2t.evaluation.benchmark.transformers_comparison import time_method
    from c2t.models.devices.device import choose_device
    from c2t.models.precision import has_fast_bfloat16

    def override_settings(**overrides: object) -> "Workload":
        return replace(workload, settings=workload.settings.model_copy(update=overrides))

    if include_bfloat16 is None:
        include_bfloat16 = (
            choose_device(workload.settings.device).type != "cpu" or has_fast_bfloat16()
        )
        if not include_bfloat16:
            typer.echo("This CPU only emulates bfloat16; --half times it all the same.", err=True)
    timings = []
    for dtype in ("float32", "bfloat16") if include_bfloat16 else ("float32",):
        run_baseline = partial(
            time_method, override_settings(precision=dtype), "classic", use_baseline=True
        )
        timings.append(_run_in_subprocess(f"Stock transformers in {dtype}", run_baseline))
    run_method = partial(
        time_method,
        override_settings(batch=max(batch_sizes)),
        batch_sizes=batch_sizes,
        include_long_story=include_long_story,
    )
    return timings + [_run_in_subprocess(method, partial(run_method, method)) for method in methods]


def _run_in_subprocess[T](label: str, function: Callable[[], T]) -> T:
    """Run `function` in a new process, to isolate its startup time and peak memory."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    typer.echo(f"{label}…", err=True)
    with ProcessPoolExecutor(1, get_context("spawn"), common.configure_logging) as pool:
        return pool.submit(function).result()


def _print_comparison(rows: Sequence["ComparisonRow"]) -> None:
    common.print_table(
        {
            "": [row.measure for row in rows],
            "unit": [row.unit for row in rows],
            "ours": [f"{row.ours:.2f}" for row in rows],
            "against": [f"{row.other:.2f}" if row.other else "–" for row in rows],
            "ratio": [f"{row.ratio:.2f}×" if row.ratio else "–" for row in rows],
        }
    )


def _print_timings(timings: list["MethodBenchmark"], batch_sizes: list[int]) -> None:
    baseline_seconds = timings[0].story_seconds

    def format_throughput(timing: "MethodBenchmark", batch_size: int) -> str:
        value = timing.stories_a_minute.get(batch_size)
        return "–" if value is None else f"{value:.1f} ({value * baseline_seconds / 60:.1f}×)"

    common.print_table(
        {
            "": [f"{timing.name}, {timing.precision}" for timing in timings],
            "s for 90 tokens": [f"{timing.story_seconds:.2f}" for timing in timings],
            "first words, s": [f"{timing.first_words_seconds:.2f}" for timing in timings],
            **{
                f"stories a minute, {batch_size} at once": [
                    format_throughput(timing, batch_size) for timing in timings
                ]
                for batch_size in batch_sizes
            },
            "a token's cost in a long story": [
                f"{timing.long_story_cost:.2f}×" if timing.long_story_cost else "–"
                for timing in timings
            ],
            "peak GB": [f"{timing.peak_gb:.2f}" for timing in timings],
            "ready, s": [f"{timing.ready_seconds:.1f}" for timing in timings],
        }
    )
