"""Micro-averaged parser metrics on a treebank.

Uses the original Parseval, as published parsers do: one constituent per relation, and none for a
single unit.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence, Set

from c2t.discourse.trees.tree import Label, Node, Tree

_METRIC_KEYS: dict[str, Callable[[Node], Hashable]] = {
    "span": lambda node: node.span,
    "nuclearity": lambda node: (node.span, node.label.nuclearity),
    "relation": lambda node: (node.span, node.label.relation),
    "full": lambda node: (node.span, node.label),
}


def compute_segmentation_f1(gold: Sequence[Tree], predicted: Sequence[Tree]) -> float:
    """Return the F1 of unit boundaries, excluding the start of each text."""
    return _compute_f1(
        ({*gold_tree.starts[1:]}, {*predicted_tree.starts[1:]})
        for gold_tree, predicted_tree in zip(gold, predicted, strict=True)
    )


def compute_parseval(gold: Sequence[Tree], predicted: Sequence[Tree]) -> dict[str, float]:
    """Return F1 per metric. Spans are compared by character offset, so the units may differ."""

    def get_constituents(tree: Tree, get_key: Callable[[Node], Hashable]) -> set[Hashable]:
        offsets = (*tree.starts, len(tree.text))
        return {
            get_key(node._replace(start=offsets[node.start], end=offsets[node.end]))
            for node in tree.nodes
        }

    pairs = list(zip(gold, predicted, strict=True))
    return {
        name: _compute_f1(
            (get_constituents(gold_tree, get_key), get_constituents(predicted_tree, get_key))
            for gold_tree, predicted_tree in pairs
        )
        for name, get_key in _METRIC_KEYS.items()
    }


def build_right_branching_tree(tree: Tree) -> Tree:
    """Return the right-branching baseline: each unit is elaborated by all following units."""
    unit_count, label = len(tree.starts), Label("elaboration", "NS")
    nodes = tuple(Node(unit, unit + 1, unit_count, label) for unit in range(unit_count - 1))
    return Tree(tree.text, tree.starts, nodes)


def _compute_f1(pairs: Iterable[tuple[Set[Hashable], Set[Hashable]]]) -> float:
    match_count = total_count = 0
    for gold, predicted in pairs:
        match_count += len(gold & predicted)
        total_count += len(gold) + len(predicted)
    return 2 * match_count / total_count if total_count else 1.0
