import json
import re
from random import Random
from types import SimpleNamespace

import pytest
from transformers import AutoModelForMaskedLM
from typer.testing import CliRunner

from c2t.cli import app
from c2t.discourse.experiments.comparison import compute_realization_rate
from c2t.discourse.trees import rs3
from c2t.discourse.trees.tree import Label, Node, Tree
from tests import tiny_models
from tests.c2t.discourse.trees import make_synthetic_tree

TEXT = "The train was late, because prices rose. The cat went out, but it saw an old fence."


def run_cli(*arguments, expected_exit_code=0):
    result = CliRunner().invoke(app, ["discourse", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == expected_exit_code, result.output
    return result.stderr if expected_exit_code else result.stdout


@pytest.fixture(scope="module")
def parser_weights(treebank_directory, tmp_path_factory):
    """Weights from `c2t discourse train parser`, on a tiny randomly initialized encoder."""
    model_directory = tmp_path_factory.mktemp("parser")
    vocab_size = tiny_models.save_tokenizer(model_directory, "sentencepiece")
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "cls_token": "<s>", "sep_token": "</s>"}
    (model_directory / "tokenizer_config.json").write_text(json.dumps(config))
    model_config = {"num_hidden_layers": 8, "intermediate_size": 32, "max_position_embeddings": 514}
    tiny_models.save_model(
        model_directory, AutoModelForMaskedLM, "xlm-roberta", vocab_size=vocab_size, **model_config
    )
    output_path = model_directory / "heads.safetensors"
    run_cli(
        "train",
        "parser",
        treebank_directory,
        "--encoder",
        model_directory,
        "--epochs",
        5,
        "--out",
        output_path,
    )
    return output_path


def test_trained_parser_has_high_f1_on_its_treebank(treebank_directory, parser_weights, tmp_path):
    command = (
        "score",
        treebank_directory,
        "--weights",
        parser_weights,
        "--cache",
        tmp_path,
        "--json",
    )
    parser_scores, baseline_scores = map(
        json.loads, (first_output := run_cli(*command)).splitlines()
    )
    assert parser_scores["segmentation"] > 0.9
    assert parser_scores["full"] > 0.8 > baseline_scores["span"]
    assert run_cli(*command) == first_output


def test_parse_outputs_json_rs3_and_png(parser_weights, tmp_path):
    parsed = json.loads(run_cli("parse", "--json", TEXT, "--weights", parser_weights))
    assert " ".join(parsed["units"]) == TEXT
    cause = {"relation": "causal", "nuclearity": "NS", "children": [0, 1]}
    assert parsed["tree"]["children"][0] == cause

    (text := tmp_path / "text.txt").write_text(f"\ufeff {TEXT}\r\n", encoding="utf-8")
    (saved_path := tmp_path / "x.rs3").write_text(
        run_cli("parse", "--rs3", "--input", text, "--weights", parser_weights)
    )
    assert json.loads(rs3.read_tree(saved_path).to_json()) == parsed
    outline = run_cli("parse", "--input", saved_path, "--picture", tmp_path / "x.png")
    assert outline.startswith("joint\n  N causal\n    N The train was late,\n    S because")
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")


def test_parse_rejects_png_output_over_unit_limit(tmp_path):
    (file := tmp_path / "flat.rs3").write_text(f"<rst>{'<segment>a</segment>' * 1001}</rst>")
    assert "up to 1000 units" in run_cli(
        "parse", "--input", file, "--picture", tmp_path / "x.png", expected_exit_code=1
    )
    assert len(json.loads(run_cli("parse", "--input", file, "--json"))["units"]) == 1001


def test_parse_covers_text_longer_than_encoder_window(parser_weights):
    units = json.loads(
        run_cli("parse", "--json", " ".join([TEXT] * 40), "--weights", parser_weights)
    )["units"]
    assert " ".join(units) == " ".join([TEXT] * 40)
    assert len(units) > 100


def test_train_planner_reports_baseline_losses(treebank_directory, tmp_path):
    report = run_cli(
        "train", "planner", treebank_directory, "--epochs", 12, "--out", tmp_path / "p.safetensors"
    )
    losses = re.findall(r"^(?:planner|no context|\d-gram): (\S+)$", report, re.MULTILINE)
    # a uniform distribution gives 3.4 nats
    assert [0 < float(loss) < 2.5 for loss in losses] == [True] * 3


def test_train_adapter_reduces_test_loss(treebank_directory, tiny_model_env, tmp_path):
    output_path = tmp_path / "adapter.safetensors"
    command = ("train", "adapter", treebank_directory, "--leaves", 8, "--out", output_path)
    assert "GPT-2's own tokens" in run_cli(
        *command, "--lm", tiny_model_env["C2T_EN_LM"], expected_exit_code=1
    )
    report = run_cli(*command)
    initial_nll, final_nll = map(float, re.findall(r"(\S+) (?:before|after)\b", report)[:2])
    assert final_nll < initial_nll and output_path.exists()


def test_judge_accuracy_is_chance_for_copies_and_high_for_degenerate_text(parser_weights, tmp_path):
    random = Random(0)
    real = [make_synthetic_tree(random, 2).text for _ in range(15)]
    files = {"real": real, "copy": real, "degenerate": ["and the snow " * 9] * 15}
    for name, texts in files.items():
        (tmp_path / name).write_text("\n".join(json.dumps({"text": text}) for text in texts))
    report = run_cli(
        "judge", *(tmp_path / name for name in files), "--weights", parser_weights, "--json"
    )
    copy, degenerate = map(json.loads, report.splitlines())
    for classifier in ("RSTRecNN", "mean embedding", "TF-IDF"):
        assert copy[classifier] == 0.5
        assert degenerate[classifier] > 0.9


def test_compare_places_phrases_and_reports_each_method(
    parser_weights, tiny_model_env, tmp_path, monkeypatch
):
    phrases = ("old fence", "first snow", "warm milk", "red kite")
    prose = "The train was late on that day again."
    prose += "".join(
        f" It was by the {phrase}, and so it was in the end that he had it to do."
        for phrase in phrases
    )
    (tmp_path / "test").mkdir()
    (tmp_path / "test/prose.rs3").write_text(
        rs3.dumps(Tree.from_units([" ".join([prose] * 12)], []))
    )
    for name, value in tiny_model_env.items():
        monkeypatch.setenv(name, str(value))
    saved_path, scorer_model = tmp_path / "stories.jsonl", tiny_model_env["C2T_EN_LM"]
    flags = (
        "--count",
        5,
        "--weights",
        parser_weights,
        "--judge",
        scorer_model,
        "--stories",
        saved_path,
        "--json",
    )
    smooth, connectives = map(json.loads, run_cli("compare", tmp_path, *flags).splitlines())

    assert (smooth["name"], connectives["name"]) == ("smooth", "connectives")
    assert "realised" not in smooth and connectives["planned relations"] > 0
    stories = [json.loads(line) for line in saved_path.read_text("utf-8").splitlines()]
    assert [story["method"] for story in stories] == ["smooth"] * 5 + ["connectives"] * 5
    for story in stories:
        assert story["prompt"] in prose
        assert sorted(phrase["phrase"] for phrase in story["phrases"]) == sorted(phrases)
        assert all(phrase["status"] != "missing" for phrase in story["phrases"])


def test_realization_rate_counts_relations_at_planned_offsets():
    cause, contrast = Label("causal", "NS"), Label("adversative", "NN")
    parsed = Tree.from_units(
        ["He ran,", "as it rained,", "but fell."], [Node(0, 2, 3, contrast), Node(0, 1, 2, cause)]
    )
    plan = SimpleNamespace(nodes=[Node(0, 2, 3, cause), Node(0, 1, 2, cause)])
    metrics = compute_realization_rate(
        [(parsed, [(plan, [0, len("He ran"), len("He ran, as it rained,")])])]
    )
    assert (metrics["planned relations"], metrics["realised"]) == (2, 0.5)


def test_twins_command_output_starts_with_real_text_prefix(tiny_model_env, tmp_path):
    (file := tmp_path / "real.jsonl").write_text(json.dumps({"text": TEXT}))
    generated_text = json.loads(run_cli("twins", file, file, "--lm", tiny_model_env["C2T_EN_LM"]))[
        "text"
    ]
    assert generated_text.startswith("the train was late")
    assert not generated_text.startswith(TEXT.lower())
    assert "not a GPT-2" in run_cli(
        "twins", file, file, "--lm", tiny_model_env["C2T_EN_MLM"], expected_exit_code=1
    )


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["parse"], "Give either a text"),
        (["parse", " ... "], "no words"),
        (["parse", "--input", "absent.rs3"], "Cannot read absent.rs3"),
        (["parse", "Hi", "--picture", "tree.gif"], "name a .png"),
        (["judge", __file__, __file__], "line 1: no text"),
        (["train", "planner", ".", "--out", "x"], "train, dev and test"),
    ],
)
def test_invalid_input_exits_with_error_message(arguments, expected_message):
    assert expected_message in run_cli(*arguments, expected_exit_code=1)
