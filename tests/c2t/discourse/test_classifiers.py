from random import Random

import pytest

from c2t.discourse.errors import InvalidDataError
from c2t.discourse.experiments.classifiers import build_folds, normalize_texts
from c2t.discourse.experiments.comparison import compute_realization_rate
from c2t.discourse.planning.plan import EMPTY, Plan
from c2t.discourse.planning.planned_method import FilledPlan
from c2t.discourse.trees.tree import Label
from tests.c2t.discourse.trees import make_synthetic_tree


def test_normalize_texts_equalizes_length_case_and_whitespace():
    assert normalize_texts("A Fine\n\nfilm, truly", "a  bad one") == ["a fine film,", "a bad one"]


def test_folds_do_not_split_groups_or_pairs():
    groups = [f"film {index % 7}" for index in range(30)]
    folds = build_folds(groups)
    assert sorted(index for fold in folds for index in fold.test) == list(range(60))
    for fold in folds:
        split_groups = [{groups[index // 2] for index in indices} for indices in fold]
        assert sum(map(len, split_groups)) == 7


def test_build_folds_rejects_too_few_groups():
    with pytest.raises(InvalidDataError, match="at least 5"):
        build_folds(["one film"] * 20)


def test_realization_rate_requires_matching_relation_and_offset():
    tree = make_synthetic_tree(Random(0), sentence_count=1)
    offset, label = len(tree.units[0]), tree.nodes[0].label

    def compute_rate(label, offset):
        return compute_realization_rate(
            [(tree, [FilledPlan(Plan((label, EMPTY, EMPTY)), [0, offset])])]
        )["realised"]

    assert [
        compute_rate(label, offset),
        compute_rate(label, offset + 8),
        compute_rate(Label("mode", "NS"), offset),
    ] == [1, 0, 0]
