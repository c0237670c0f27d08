import json

import pytest
from typer.testing import CliRunner

from c2t.cli import app

INPUT_TEXT = "Шёл дождь. | старый зонт\n\nШёл дождь.\nIt rained. | old umbrella; wet cat\n"
FAST_FLAGS = ("--json", "--seed", 7, "--max-tokens", 10, "--method", "classic", "--lambda0", "4,5")


def parse_records(result):
    return [json.loads(line) | {"seconds": 0} for line in result.stdout.splitlines()]


def test_write_outputs_stories_and_errors_in_input_order(c2t):
    result = c2t("write", "--input", "-", "--samples", 2, *FAST_FLAGS, stdin=INPUT_TEXT)
    first, second, error_record, *english_stories = parse_records(result)
    assert result.exit_code == 1
    assert list(first)[:6] == ["prompt", "text", "seed", "tokens", "seconds", "phrases"]
    assert list(first["phrases"][0]) == ["phrase", "status", "forced", "start", "end"]
    assert (first["seed"], second["seed"]) == (7, 8)
    assert error_record["line"] == 3 and "prompt | phrase" in error_record["error"]
    assert [story["prompt"] for story in english_stories] == ["It rained."] * 2


def test_write_ignores_bom_and_crlf(c2t, tmp_path):
    input_path = tmp_path / "requests.txt"
    input_path.write_bytes(INPUT_TEXT.replace("\n", " \r\n").encode("utf-8-sig"))
    baseline = c2t("write", "--input", "-", *FAST_FLAGS, stdin=INPUT_TEXT)
    assert parse_records(c2t("write", "--input", input_path, *FAST_FLAGS)) == parse_records(
        baseline
    )


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16", "utf-16-le"])
def test_write_rejects_non_utf8_input(c2t, tmp_path, encoding):
    input_path = tmp_path / "requests.txt"
    input_path.write_bytes(INPUT_TEXT.encode(encoding))
    result = c2t("write", "--input", input_path)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "not UTF-8" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Give either"),
        (("Дождь.",), "no phrases"),
        (("Дождь. | зонт", "--top-k", 0), "from 1 to 100"),
        (("Дождь. | зонт", "--device", "tpu"), "C2T_DEVICE"),
        (("Дождь. | зонт", "--lm", "./absent"), "no model folder"),
        (("\udcc4\udcee. | \udce7",), "not UTF-8"),
        (("what can you do?",), "not a request"),
        (("a story about a shy dragon",), "no phrases"),
        (("rain, umbrella",), "Did you mean: | rain; umbrella"),
        (("Der Hund lief in den Wald. | alter Baum",), "English and Russian"),
        (("write an erotic story | rain",), "don't write about that"),
        (("Дождь. | " + "кот; " * 21,), "--parts"),
        (("Дождь. | зонт", "--style", "epic"), "bedtime"),
        (("--list", "absent.csv"), "Cannot read absent.csv"),
        (("--input", "absent.txt"), "Cannot read absent.txt"),
    ],
)
def test_write_reports_invalid_input_on_one_line(c2t, arguments, message):
    result = c2t("write", *arguments)
    assert result.exit_code == 1
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_write_does_not_interpret_markup(c2t):
    request = "[bold]Rain[/] :cat: | old umbrella - зонт"
    result = c2t("write", request, "--max-tokens", 10, "--no-inflect")
    assert result.stdout.startswith("[bold]Rain[/] :cat: ")
    assert "old umbrella (зонт) — as typed" in result.stdout
    assert "Loading weights" not in result.stderr


def test_write_reports_empty_input(c2t):
    result = c2t("write", "--input", "-", stdin="\ufeff \r\n")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "no requests" in result.stderr


def test_write_outputs_utf8_in_any_locale():
    argv = ["write", "--json", "Дождь. / зонт"]
    result = CliRunner(charset="latin-1").invoke(app, argv, catch_exceptions=False)
    assert "Дождь. | зонт" in result.stdout_bytes.decode()


def test_write_generates_multipart_story_from_long_list_file(c2t, tmp_path):
    input_path = tmp_path / "words.csv"
    rows = [(f"cat{number}", f"кот{number}") for number in range(21)]
    input_path.write_text(
        "Word,Translation\n"
        + "".join(f"{phrase_text},{translation}\n" for phrase_text, translation in rows),
        "utf-8",
    )
    (story,) = parse_records(c2t("write", "It rained.", "--list", input_path, *FAST_FLAGS))
    assert story["text"].startswith("It rained.") and story["text"].count("\n\n") >= 2
    assert [(phrase["phrase"], phrase["translation"]) for phrase in story["phrases"]] == rows
