import tarfile

import pytest

from c2t.discourse.errors import InvalidDataError
from c2t.discourse.training import parser_training
from c2t.discourse.trees import rs3, treebank
from c2t.discourse.trees.tree import LABELS, Label, Node, Tree
from tests.c2t.discourse.trees import is_binary_tree


@pytest.mark.parametrize(
    ("units", "text"),
    [
        (["I do n't know ,", "it 's ( very ) odd ."], "I don't know, it's (very) odd."),
        (['He said " well - known', 'facts " .'], 'He said "well-known facts".'),
        (["« Да » ,", "— сказал он ."], "«Да», — сказал он."),
    ],
)
def test_detokenize_tree_preserves_units(units, text):
    tree = treebank.detokenize_tree(Tree.from_units(units, []))
    assert tree.text == text
    assert [unit.replace(" ", "") for unit in tree.units] == [
        unit.replace(" ", "") for unit in units
    ]


def test_load_trees_filters_by_genre(treebank_directory):
    assert len(treebank.load_trees([treebank_directory], "train")) == 12
    assert len(treebank.load_trees([treebank_directory], "train", ["news"])) == 6
    with pytest.raises(InvalidDataError, match="--genres"):
        treebank.load_trees([treebank_directory], "train", ["fiction"])


def test_load_trees_rejects_directory_without_splits(tmp_path):
    with pytest.raises(InvalidDataError, match="train, dev and test"):
        treebank.load_trees([tmp_path], "train")


def test_read_tree_coarsens_relations_and_rejects_unknown_ones(tmp_path):
    def write_tree(name):
        tree = Tree.from_units(["a", "b"], [Node(0, 1, 2, Label(name, "NS"))])
        (tmp_path / "x.rs3").write_text(rs3.dumps(tree))
        return tmp_path / "x.rs3"

    assert treebank.read_tree(write_tree("causal-result")).nodes[0].label == Label("causal", "NS")
    with pytest.raises(InvalidDataError, match="'summary'"):
        treebank.read_tree(write_tree("summary"))


def test_gum_and_rrg_treebanks_load_completely(reference_data_directory, tmp_path):
    with tarfile.open(reference_data_directory / "discourse/treebanks.tar.xz") as archive:
        members = [
            member for member in archive if "/test/" in member.name or "rrg/train/" in member.name
        ]
        archive.extractall(tmp_path, members, filter="data")
    gum, rrg = (next(tmp_path.rglob(name)) for name in ("gum", "rrg"))
    english_trees, russian_trees = (
        treebank.load_trees([gum], "test"),
        treebank.load_trees([rrg], "train"),
    )
    assert [sum(len(tree.units) for tree in trees) for trees in (english_trees, russian_trees)] == [
        3518,
        18297,
    ]
    for tree in english_trees + russian_trees:
        assert is_binary_tree(tree.nodes, len(tree.units))
        assert {node.label for node in tree.nodes} <= set(LABELS)
    assert parser_training.evaluate_baseline(english_trees)["span"] < 0.2
