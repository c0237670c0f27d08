"""A binary RST tree over a text, stored as a flat node tuple so that traversals are iterative."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, Self

Nuclearity = Literal["NS", "SN", "NN"]
Span = tuple[int, int]

_MAX_INDENT_DEPTH = 40

# GUM's coarse relations, each with its valid orders of nucleus (N) and satellite (S).
RELATIONS: dict[str, tuple[Nuclearity, ...]] = {
    "adversative": ("NS", "SN", "NN"),
    "attribution": ("NS", "SN"),
    "causal": ("NS", "SN"),
    "context": ("NS", "SN"),
    "contingency": ("NS", "SN"),
    "elaboration": ("NS",),
    "evaluation": ("NS", "SN"),
    "explanation": ("NS", "SN"),
    "joint": ("NN",),
    "mode": ("NS", "SN"),
    "organization": ("NS", "SN"),
    "purpose": ("NS", "SN"),
    "restatement": ("NS", "NN"),
    "same-unit": ("NN",),
    "topic": ("NS", "SN"),
}


class Label(NamedTuple):
    relation: str
    nuclearity: Nuclearity

    def __str__(self) -> str:
        return f"{self.relation.capitalize()}:{self.nuclearity}"


LABELS = tuple(
    Label(name, nuclearity)
    for name, nuclearities in RELATIONS.items()
    for nuclearity in nuclearities
)


class Node(NamedTuple):
    """An internal node whose children cover the units [start, split) and [split, end)."""

    start: int
    split: int
    end: int
    label: Label

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def left(self) -> Span:
        return self.start, self.split

    @property
    def right(self) -> Span:
        return self.split, self.end


def sort_preorder(nodes: Iterable[Node]) -> tuple[Node, ...]:
    """Return `nodes` in pre-order: parent, left subtree, right subtree."""
    return tuple(sorted(nodes, key=lambda node: (node.start, -node.end)))


def compute_heights(nodes: Iterable[Node]) -> Counter[Span]:
    """Return the subtree height of each span. A single unit has height 0."""
    height_by_span: Counter[Span] = Counter()
    for node in reversed(sort_preorder(nodes)):
        height_by_span[node.span] = 1 + max(height_by_span[node.left], height_by_span[node.right])
    return height_by_span


@dataclass(frozen=True)
class Tree:
    text: str
    starts: tuple[int, ...]  # character offset of each unit in `text`
    nodes: tuple[Node, ...]  # in pre-order; len(starts) - 1 nodes

    @classmethod
    def from_units(cls, units: list[str], nodes: Iterable[Node]) -> Self:
        starts = accumulate((len(unit) + 1 for unit in units[:-1]), initial=0)
        return cls(" ".join(units), tuple(starts), sort_preorder(nodes))

    @cached_property
    def units(self) -> tuple[str, ...]:
        boundaries = (*self.starts, len(self.text))
        return tuple(self.text[start:end].strip() for start, end in pairwise(boundaries))

    @property
    def depth(self) -> int:
        return compute_heights(self.nodes)[0, len(self.starts)]

    def __str__(self) -> str:
        """Return an indented outline, in which N marks a nucleus and S a satellite.

        Lines deeper than `_MAX_INDENT_DEPTH` are prefixed with their depth instead of indented
        further.
        """
        nodes = {node.span: node for node in self.nodes}
        lines, stack = [], [((0, len(self.starts)), "", 0)]
        while stack:
            span, role, depth = stack.pop()
            node = nodes.get(span)
            indent = "  " * min(depth, _MAX_INDENT_DEPTH) + f"({depth}) " * (
                depth > _MAX_INDENT_DEPTH
            )
            lines.append(f"{indent}{role}{node.label.relation if node else self.units[span[0]]}")
            if node:
                left, right = (f"{letter} " for letter in node.label.nuclearity)
                stack += [(node.right, right, depth + 1), (node.left, left, depth + 1)]
        return "\n".join(lines)

    def to_json(self) -> str:
        """Serialize the units and the nested tree, in which a leaf is the index of its unit."""
        nodes = {node.span: node for node in self.nodes}
        fragments = [f'{{"units": {json.dumps(self.units, ensure_ascii=False)}, "tree": ']
        stack: list[Span | str] = ["}", (0, len(self.starts))]
        while stack:  # `json.dumps` would exceed the recursion limit on a deep tree
            item = stack.pop()
            if isinstance(item, str):
                fragments.append(item)
            elif node := nodes.get(item):
                label = json.dumps(node.label._asdict(), ensure_ascii=False).removesuffix("}")
                fragments.append(f'{label}, "children": [')
                stack += ["]}", node.right, ", ", node.left]
            else:
                fragments.append(str(item[0]))
        return "".join(fragments)
