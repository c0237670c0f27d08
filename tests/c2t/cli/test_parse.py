import json

from typer.testing import CliRunner

from c2t.cli import app, common


def run_parse(*arguments):
    return CliRunner().invoke(app, ["parse", *arguments])


def test_parse_prints_request_as_json():
    assert json.loads(run_parse("It rained. / owl; key", "--json").stdout) == {
        "language": "en",
        "prompt": "It rained.",
        "phrases": ["owl", "key"],
        "translations": ["", ""],
    }


def test_parse_shows_list_file_with_notices(tmp_path):
    file = tmp_path / "words.csv"
    file.write_bytes("Unit 5\nWord;Перевод\ndelay (n);задержка\numbrela;зонт".encode("cp1251"))
    result = run_parse("a funny story", "--list", str(file))
    assert "style: funny" in result.stdout and "  delay (noun) — задержка" in result.stdout
    assert "Unit 5" in result.stderr and 'did you mean "umbrella"' in result.stderr


def test_parse_prints_error_as_json_with_status_1(tmp_path):
    for arguments in (["hello"], ["--list", str(tmp_path / "missing.csv")], []):
        result = run_parse(*arguments, "--json")
        assert (result.exit_code, list(json.loads(result.stdout))) == (1, ["error"])


def test_input_with_overlong_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(common, "_MAX_LINE_LENGTH", 1000)
    file = tmp_path / "requests.txt"
    file.write_text("\n" + "a" * 5000)
    result = CliRunner().invoke(app, ["write", "--input", str(file)])
    assert result.exit_code == 1 and "Line 2 of" in result.stderr
