import json

from c2t.evaluation import load_builtin_storylines


def test_eval_outputs_json_metrics_plot_and_stories(c2t, tiny_model_env, tmp_path):
    file, plot, stories = tmp_path / "requests.txt", tmp_path / "plot.png", tmp_path / "all.jsonl"
    file.write_text("The cat went out. | old fence\n")
    result = c2t(
        *("eval", file, "--json", "--judge", tiny_model_env["C2T_EN_LM"], "--max-tokens", 10),
        *("--lambda0", 1, "--lambda0", 2, "--plot", plot, "--stories", stories),
    )
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["method"], row["lambda0"]) for row in rows] == [
        ("plain", None),
        ("masked", None),
        *((method, lambda0) for method in ("classic", "smooth") for lambda0 in (1, 2)),
    ]
    assert (rows[0]["sr"], rows[-1]["sr"], rows[-1]["finished"]) == (0, 1, 1)
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert len(stories.read_text().splitlines()) == 6


def test_eval_defaults_to_builtin_russian_storylines(c2t, tiny_model_env):
    fast_flags = ("--methods", "classic", "--lambda0", 5, "--max-tokens", 10)
    result = c2t("eval", "--judge", tiny_model_env["C2T_RU_LM"], *fast_flags)
    assert "stray letters" in result.stdout
    assert load_builtin_storylines("ru")[0].prompt in result.stdout


def test_eval_reports_invalid_line_number(c2t, tmp_path):
    (tmp_path / "requests.txt").write_text("A cat. | fence\nno phrases\n")
    assert "line 2" in c2t("eval", tmp_path / "requests.txt").stderr


def test_eval_blinds_stories_and_summarizes_annotations(c2t, tiny_model_env, tmp_path):
    requests_path, stories_path, blinded_path, annotations_path = (
        tmp_path / name for name in ("in", "mine", "blind", "scores")
    )
    requests_path.write_text("The cat went out. | old fence\nIt rained. | first snow\n")
    fast_flags = ("--methods", "plain,smooth", "--lambda0", 1, "--max-tokens", 10)
    c2t(
        "eval",
        requests_path,
        "--judge",
        tiny_model_env["C2T_EN_LM"],
        *fast_flags,
        "--stories",
        stories_path,
    )
    c2t("eval", "--saved", stories_path, "--blind", blinded_path)
    entries = [json.loads(line) for line in blinded_path.read_text().splitlines()]
    assert [list(entry) for entry in entries] == [["id", "phrases", "text"]] * 4

    def build_annotation(entry):
        contains_phrase = entry["phrases"][0] in entry["text"].lower()
        return {
            "id": entry["id"],
            "sense": 1 + 3 * contains_phrase,
            "natural": 1,
            "ending": 1,
            "unfit": 0,
        }

    lines = [json.dumps(build_annotation(entry)) for entry in entries]
    annotations_path.write_text("\n".join(lines))
    rows = c2t(
        "eval", "--saved", stories_path, "--tally", annotations_path, "--json"
    ).stdout.splitlines()
    assert [(row["system"], row["sense"], row["good"]) for row in map(json.loads, rows)] == [
        ("mine plain", 1, 0),
        ("mine smooth 1", 4, 1),
    ]
    annotations_path.write_text("\n".join(lines[1:]))
    assert (
        entries[0]["id"] in c2t("eval", "--saved", stories_path, "--tally", annotations_path).stderr
    )
    annotations_path.write_text(lines[0].replace('"natural"', '"fine"'))
    assert "line 1" in c2t("eval", "--saved", stories_path, "--tally", annotations_path).stderr


def test_eval_rejects_prompted_method_for_base_model(c2t):
    assert "no chat template" in c2t("eval", "--methods", "prompted").stderr
