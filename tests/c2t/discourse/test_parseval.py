import pytest

from c2t.discourse.training.parseval import (
    build_right_branching_tree,
    compute_parseval,
    compute_segmentation_f1,
)
from c2t.discourse.trees.tree import Label, Node, Tree

CAUSAL, ELABORATION = Label("causal", "NS"), Label("elaboration", "NS")
GOLD = Tree.from_units(["a", "b", "c"], [Node(0, 2, 3, CAUSAL), Node(0, 1, 2, ELABORATION)])


def test_parseval_excludes_single_units():
    scores = compute_parseval([GOLD], [build_right_branching_tree(GOLD)])
    assert scores == {"span": 0.5, "nuclearity": 0.5, "relation": 0, "full": 0}


def test_parseval_compares_different_segmentations_by_offset():
    predicted = Tree.from_units(["a b", "c"], [Node(0, 1, 2, CAUSAL)])
    assert compute_segmentation_f1([GOLD], [predicted]) == pytest.approx(2 / 3)
    assert compute_parseval([GOLD], [predicted])["full"] == pytest.approx(2 / 3)
