import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from c2t.discourse import weights
from c2t.discourse.errors import InvalidDataError
from c2t.discourse.parsing.parser import MAX_LENGTH, Parser, normalize_text
from c2t.discourse.trees.tree import Label
from tests.c2t.discourse.trees import is_binary_tree


@pytest.mark.parametrize(
    ("units", "label"),
    [
        (("We stayed at home", "because it was raining."), Label("causal", "NS")),
        (("If you leave now,", "you will catch the train."), Label("contingency", "SN")),
        (("Он пошёл в магазин,", "чтобы купить хлеба."), Label("purpose", "NS")),
        (("Министр заявил,", "что цены не вырастут."), Label("attribution", "SN")),
    ],
)
def test_pretrained_parser_labels_simple_sentences(parser, units, label):
    tree = parser.parse(" ".join(units))
    assert (tree.units, tree.nodes[0].label) == (units, label)


def test_parse_is_independent_of_default_dtype(parser):
    text = "We stayed at home because it was raining. Then the sun came out, so we left."
    torch.set_default_dtype(torch.bfloat16)  # transformers sets this process-wide during a load
    try:
        tree = parser.parse(text)
    finally:
        torch.set_default_dtype(torch.float32)
    assert tree == parser.parse(text)


@settings(max_examples=12)
@given(st.text("ab я.,—\n\t «»<s>😀\u0301\u200b", max_size=30), st.sampled_from(["да", "<mask>"]))
def test_parse_returns_binary_tree_covering_text(parser, noise, word):
    text = noise + word + noise
    tree = parser.parse(text)
    assert "".join("".join(tree.units).split()) == "".join(text.split())
    assert all(tree.units)
    assert is_binary_tree(tree.nodes, len(tree.units))


def test_normalize_text_removes_bom_extra_whitespace_and_line_wraps():
    raw_text = "\ufeff  Title \r\n\r\nA  wrapped\r\nline.\tEnd\r\n"
    assert normalize_text(raw_text) == "Title\nA wrapped line. End"


def test_newline_starts_unit(parser):
    assert parser.parse("Список дел\nКупить хлеб").units == ("Список дел", "Купить хлеб")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [(" ?! ", "no words"), ("a" * (MAX_LENGTH + 1), "the limit is 15000")],
    ids=["empty", "long"],
)
def test_parse_rejects_empty_or_overlong_text(parser, text, expected_message):
    with pytest.raises(InvalidDataError, match=expected_message):
        parser.parse(text)


def test_load_rejects_wrong_or_missing_weights(tmp_path):
    for path in (weights.PLANNER_PATH, tmp_path / "absent"):
        with pytest.raises(InvalidDataError, match="c2t discourse train"):
            Parser.load(path)


def test_pretrained_weights_are_under_15_mb():
    assert sum(path.stat().st_size for path in weights.PRETRAINED_DIRECTORY.iterdir()) < 15e6
