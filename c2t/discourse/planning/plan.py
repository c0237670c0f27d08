"""A plan: the next RST subtree of a text, with a fixed depth and without leaf text.

The paper names two added relations without defining them. Here Global joins two subtrees whose
common ancestor is higher in the document tree, and Empty pairs a leaf above the maximum depth with
a dummy leaf. A plan is serialised as its relations in pre-order, which determines its structure.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from c2t.discourse.trees.tree import LABELS, Label, Node, Span, Tree, compute_heights, sort_preorder

PLAN_DEPTH = 3
GLOBAL, EMPTY = Label("global", "NN"), Label("empty", "NS")
SYMBOLS = (*LABELS, GLOBAL, EMPTY)


def get_next_depth(symbols: Sequence[Label]) -> int | None:
    """Return the depth of the symbol that follows `symbols`, or None if the plan is complete."""
    depth_stack = [0]
    for symbol in symbols:
        child_depth = depth_stack.pop() + 1
        if symbol != EMPTY and child_depth < PLAN_DEPTH:
            depth_stack += [child_depth, child_depth]
    return depth_stack[-1] if depth_stack else None


def is_symbol_allowed(symbol: Label, depth: int) -> bool:
    return symbol != GLOBAL or depth == 0


@dataclass(frozen=True)
class Plan:
    symbols: tuple[Label, ...]

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        symbols, nodes = iter(self.symbols), []

        def parse_subtree(start: int, depth: int) -> int:
            if depth == PLAN_DEPTH or (symbol := next(symbols)) == EMPTY:
                return start + 1
            split = parse_subtree(start, depth + 1)
            nodes.append(Node(start, split, parse_subtree(split, depth + 1), symbol))
            return nodes[-1].end

        parse_subtree(0, 0)
        return sort_preorder(nodes)

    def __len__(self) -> int:
        """Return the number of leaves."""
        return len(self.nodes) + 1

    def get_label_before(self, leaf_index: int) -> Label:
        """Return the relation at the left boundary of a leaf, or `GLOBAL` at the plan's edges."""
        return next((node.label for node in self.nodes if node.split == leaf_index), GLOBAL)

    def get_generation_order(self) -> list[int]:
        """Return leaf indices in the paper's generation order: depth first, nucleus first."""
        order = {(index, index + 1): [index] for index in range(len(self))}
        for node in reversed(self.nodes):
            left, right = order[node.left], order[node.right]
            order[node.span] = right + left if node.label.nuclearity == "SN" else left + right
        return order[0, len(self)]

    def __str__(self) -> str:
        symbols = iter(self.symbols)

        def format_subtree(depth: int) -> str:
            if depth == PLAN_DEPTH:
                return "<MASK>"
            if (symbol := next(symbols)) == EMPTY:
                return "(Empty <MASK>)"
            name = "Global" if symbol == GLOBAL else symbol
            return f"({name} {format_subtree(depth + 1)} {format_subtree(depth + 1)})"

        return format_subtree(0)


def split_into_plans(tree: Tree) -> Iterator[tuple[int, Plan]]:
    """Split `tree` into consecutive plans, and yield each with the index of its first unit."""
    height_by_span, node_by_span = (
        compute_heights(tree.nodes),
        {node.span: node for node in tree.nodes},
    )

    def find_largest_span(start: int, max_height: int) -> Span:
        spans = (
            span for span in node_by_span if span[0] == start and height_by_span[span] <= max_height
        )
        return next(spans, (start, start + 1))

    def serialize_subtree(span: Span, depth: int) -> list[Label]:
        if span not in node_by_span:
            return [EMPTY] if depth < PLAN_DEPTH else []
        node = node_by_span[span]
        return [
            node.label,
            *serialize_subtree(node.left, depth + 1),
            *serialize_subtree(node.right, depth + 1),
        ]

    start = 0
    while start < len(tree.starts):
        span = find_largest_span(start, PLAN_DEPTH)
        if height_by_span[span] == PLAN_DEPTH or span[1] == len(tree.starts):
            symbols = serialize_subtree(span, 0)
        else:
            left_span, span = span, find_largest_span(span[1], PLAN_DEPTH - 1)
            symbols = [GLOBAL, *serialize_subtree(left_span, 1), *serialize_subtree(span, 1)]
        yield start, Plan(tuple(symbols))
        start = span[1]
