from random import Random

import pytest
import torch
from hypothesis import given

from c2t.discourse.planning import adapter_prompt, planner
from c2t.discourse.planning.connectives import get_connectives, get_unsupported_labels
from c2t.discourse.planning.plan import (
    EMPTY,
    GLOBAL,
    PLAN_DEPTH,
    Plan,
    get_next_depth,
    split_into_plans,
)
from c2t.discourse.trees.tree import LABELS, Label, compute_heights
from tests.c2t.discourse.trees import generate_trees, is_binary_tree

ATTRIBUTION, ELABORATION = Label("attribution", "SN"), Label("elaboration", "NS")
PLAN = Plan((GLOBAL, ATTRIBUTION, EMPTY, ELABORATION, EMPTY))


def test_plan_formats_as_tree_and_returns_boundary_labels():
    subtree = "(Attribution:SN (Empty <MASK>) (Elaboration:NS <MASK> <MASK>))"
    assert str(PLAN) == f"(Global {subtree} (Empty <MASK>))"
    assert [PLAN.get_label_before(leaf_index) for leaf_index in range(5)] == [
        GLOBAL,
        ATTRIBUTION,
        ELABORATION,
        GLOBAL,
        GLOBAL,
    ]


def test_generation_order_puts_nuclei_before_satellites():
    assert PLAN.get_generation_order() == [1, 2, 0, 3]


def test_adapter_prompt_contains_generated_leaves_and_masks():
    marker = adapter_prompt.MARKER_BY_LABEL
    token_ids = adapter_prompt.encode_prompt(PLAN, [7], {1: [11], 2: [12]}, 0)
    assert token_ids[1 + len(PLAN.symbols) :] == [
        *(
            marker[ATTRIBUTION],
            11,
            marker[ELABORATION],
            12,
            marker[GLOBAL],
            adapter_prompt.MASK_TOKEN_ID,
        ),
        *(adapter_prompt.SEP_TOKEN_ID, 7, marker[GLOBAL]),
    ]


@given(generate_trees(max_units=30))
def test_split_into_plans_partitions_tree_and_preserves_relations(tree):
    covered_unit_count = 0
    for first_unit_index, plan in split_into_plans(tree):
        assert first_unit_index == covered_unit_count
        assert get_next_depth(plan.symbols) is None
        assert compute_heights(plan.nodes)[0, len(plan)] <= PLAN_DEPTH
        for *boundaries, label in plan.nodes:
            assert (
                label == GLOBAL
                or (*(first_unit_index + boundary for boundary in boundaries), label) in tree.nodes
            )
        covered_unit_count += len(plan)
    assert covered_unit_count == len(tree.units)


def test_untrained_planner_samples_only_valid_trees():
    torch.manual_seed(0)
    untrained_planner, random = planner.Planner([]).eval(), Random(0)
    for max_leaf_count in [*range(1, 10)] * 3:
        plan = untrained_planner.sample(
            planner.PlannerInput("Шёл дождь."), random, get_unsupported_labels("ru"), max_leaf_count
        )
        assert is_binary_tree(plan.nodes, len(plan))
        assert len(plan) <= max_leaf_count
        assert GLOBAL not in plan.symbols[1:]
        assert not get_unsupported_labels("ru") & set(plan.symbols)


@pytest.mark.parametrize("language_code", ["ru", "en"])
def test_all_supported_labels_have_connectives(language_code):
    assert {label.relation for label in get_unsupported_labels(language_code)} == {
        "organization",
        "same-unit",
    }
    for label in set(LABELS) - get_unsupported_labels(language_code):
        assert all(get_connectives(label, language_code))
