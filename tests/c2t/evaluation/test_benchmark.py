import json

import pytest
from typer.testing import CliRunner

from c2t.cli import app, bench
from c2t.evaluation.benchmark import engine_comparison, random_weights
from c2t.evaluation.benchmark.engine_comparison import EngineMeasurements
from c2t.evaluation.benchmark.external_engines import Throughput
from c2t.evaluation.benchmark.timing import BatchTiming
from c2t.evaluation.benchmark.transformers_baseline import BaselineWriter
from tests.c2t.conftest import create_writer


def test_baseline_output_matches_engine_output(tiny_model_env):
    writer = create_writer(
        tiny_model_env["C2T_RU_LM"], tiny_model_env["C2T_RU_MLM"], whole_text=True
    )
    arguments = {"method": "classic", "seed": 3, "max_tokens": 40}
    request = "Кот вышел. | старый забор; первый снег"
    baseline_writer = BaselineWriter(writer.settings)
    assert (
        baseline_writer.write(request, **arguments).text == writer.write(request, **arguments).text
    )


def test_comparison_ratios_use_external_prefill_and_decode_rates():
    external = {1: Throughput(prefill=50, decode=10), 8: Throughput(prefill=100, decode=40)}
    measurements = EngineMeasurements(
        "int8",
        [BatchTiming(4, 60, 1), BatchTiming(6, 100, 1)],
        BatchTiming(12, 640, 3),
        BatchTiming(10, 60, 2),
    )
    measurements.decode_rates, measurements.prefill_rate = {1: 11, 8: 60}, 150
    ratios = [
        row.ratio for row in engine_comparison.compare_engines(measurements, external, external)
    ]
    assert ratios == [2, 0.2, 2, 1.1, 1.5, 3, 2.5, None]


def test_bench_compares_random_weights_with_generate_and_baseline(tiny_model_env, monkeypatch):
    monkeypatch.setattr(bench, "_run_in_subprocess", lambda _, function: function())
    monkeypatch.setattr(engine_comparison.gc, "freeze", lambda: None)
    monkeypatch.setattr(random_weights, "_PHRASE_COUNT", 1)
    arguments = "bench --random --rows plain,stock --peer transformers --stories 1 --json"
    baseline_arguments = "--methods plain --at-once 2 --no-long --no-half"
    result = CliRunner().invoke(
        app, f"{arguments} {baseline_arguments}", env=tiny_model_env, catch_exceptions=False
    )
    report = json.loads(result.stdout)
    assert [list(row["stories_a_minute"]) for row in report["rows"]] == [["1"], ["1", "2"]]
    assert [bool(row["ratio"]) for row in report["measures"]] == [True, True, True, False]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("--rows stories", "--rows takes"),
        ("--peer llama", "give --peer and --gguf"),
        (f"--peer . --gguf '{__file__}'", "there is no llama-batched-bench"),
    ],
)
def test_bench_rejects_invalid_argument_before_loading_models(arguments, expected_message):
    result = CliRunner().invoke(app, f"bench {arguments}")
    assert result.exit_code == 1 and expected_message in result.stderr
