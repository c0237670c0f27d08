"""Renders a tree as phone-sized PNG pages: units top to bottom, the tree in the left margin.

Exactly one node splits at each boundary between units, so its relation label is drawn there.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from c2t.discourse.errors import InvalidDataError
from c2t.discourse.trees.lexicon import load_lexicon
from c2t.discourse.trees.tree import Node, Span, Tree, compute_heights

PAGE_WIDTH, PAGE_HEIGHT, PAGE_MARGIN = (
    1080,
    2000,
    36,
)  # Page dimensions in pixels. A phone displays them at about one third of this size.
TEXT_FONT_SIZE, LABEL_FONT_SIZE, LINE_HEIGHT, UNIT_GAP = 42, 34, 54, 84
FOREGROUND_COLOR, SATELLITE_COLOR = "#1c2230", "#9aa3b2"
MAX_UNITS, MAX_LENGTH = 1000, 100_000

RELATION_COLORS = {
    "adversative": "#c2352b",
    "attribution": "#7a45b5",
    "causal": "#b85a00",
    "context": "#0d7d78",
    "contingency": "#b85a00",
    "elaboration": "#2563b8",
    "evaluation": "#b3307d",
    "explanation": "#b85a00",
    "joint": "#2f7d32",
    "mode": "#0d7d78",
    "organization": "#5d6778",
    "purpose": "#b85a00",
    "restatement": "#2563b8",
    "same-unit": "#5d6778",
    "topic": "#7a45b5",
}
_ARROWS = {"NS": "↓", "SN": "↑", "NN": "↕"}  # each arrow points to the satellite


def render_tree(tree: Tree, language: str) -> list[bytes]:
    """Return the PNG pages of `tree` in order, with relation names in `language`."""
    if len(tree.starts) > MAX_UNITS or len(tree.text) > MAX_LENGTH:
        raise InvalidDataError(
            f"A picture holds up to {MAX_UNITS} units and {MAX_LENGTH} characters, and this tree "
            f"has {len(tree.starts)} and {len(tree.text)}. Draw a part of it, or only print it."
        )
    canvas = _Canvas(tree, language)
    return [
        canvas.render_page(top, bottom) for top, bottom in pairwise(canvas.compute_page_breaks())
    ]


class _Canvas:
    """The layout of the entire tree on one canvas, before pagination."""

    def __init__(self, tree: Tree, language: str) -> None:
        self.tree, self.relation_names = tree, load_lexicon(language).relations
        self.span_heights = compute_heights(tree.nodes)
        self.level_indent = min(44, 300 / max(tree.depth, 1))
        self.text_x = PAGE_MARGIN + self.level_indent * tree.depth + 12
        self.lines: list[tuple[int, str]] = []
        # y coordinate of each unit's or node's edge to its parent
        self.y_by_span: dict[Span, float] = {}
        gap_centers, y = [], PAGE_MARGIN
        for index, unit in enumerate(tree.units):
            lines = list(_wrap_text(unit, PAGE_WIDTH - PAGE_MARGIN - self.text_x))
            self.lines += [(y + row * LINE_HEIGHT, line) for row, line in enumerate(lines)]
            self.y_by_span[index, index + 1] = y + LINE_HEIGHT / 2
            y += len(lines) * LINE_HEIGHT + UNIT_GAP
            gap_centers.append(y - UNIT_GAP / 2)
        self.y_by_span |= {node.span: gap_centers[node.split - 1] for node in tree.nodes}
        self.bottom = y - UNIT_GAP + PAGE_MARGIN

    def compute_page_breaks(self) -> list[int]:
        """Return the y coordinates of page boundaries, evenly spaced and between text lines."""
        page_count = -(-self.bottom // PAGE_HEIGHT)
        line_bottoms = [y + LINE_HEIGHT + 2 for y, _ in self.lines]
        inner_breaks = [
            _find_nearest_value(line_bottoms, page * self.bottom / page_count)
            for page in range(1, page_count)
        ]
        return [0, *inner_breaks, self.bottom]

    def render_page(self, top: int, bottom: int) -> bytes:
        image = Image.new("RGB", (PAGE_WIDTH, bottom - top), "white")
        drawer = ImageDraw.Draw(image)
        for line_y, line in self.lines:
            if top <= line_y < bottom:
                drawer.text(
                    (self.text_x, line_y - top + LINE_HEIGHT / 2),
                    line,
                    FOREGROUND_COLOR,
                    _load_font(TEXT_FONT_SIZE),
                    anchor="lm",
                )
        nodes = [node for node in self.tree.nodes if self._is_on_page(node, top, bottom)]
        for node in nodes:
            self._draw_relation(drawer, node, top)
        for node in nodes:
            center = self._get_x_coordinate(node.span), self.y_by_span[node.span] - top
            drawer.circle(center, 10, RELATION_COLORS[node.label.relation])
        image.save(png := BytesIO(), "PNG", compress_level=3)
        return png.getvalue()

    def _is_on_page(self, node: Node, top: int, bottom: int) -> bool:
        return (
            self.y_by_span[node.left] - UNIT_GAP < bottom
            and top < self.y_by_span[node.right] + UNIT_GAP
        )

    def _draw_relation(self, drawer: ImageDraw.ImageDraw, node: Node, top: int) -> None:
        relation, nuclearity = node.label
        x, y = self._get_x_coordinate(node.span), self.y_by_span[node.span] - top
        for dash_x in range(int(x), int(self.text_x), 12):
            drawer.line([(dash_x, y), (dash_x + 4, y)], RELATION_COLORS[relation], 2)
        for role, child in zip(nuclearity, (node.left, node.right), strict=True):
            child_y = self.y_by_span[child] - top
            edge_points = [(x, y), (x, child_y), (self._get_x_coordinate(child), child_y)]
            drawer.line(
                edge_points,
                *((FOREGROUND_COLOR, 7) if role == "N" else (SATELLITE_COLOR, 3)),
                joint="curve",
            )
        name = f"{_ARROWS[nuclearity]} {self.relation_names.get(relation, relation)}"
        right = self.text_x + _load_font(LABEL_FONT_SIZE).getlength(name) + 36
        drawer.rounded_rectangle(
            (self.text_x, y - 26, right, y + 26), 26, RELATION_COLORS[relation]
        )
        drawer.text((self.text_x + 16, y), name, "white", _load_font(LABEL_FONT_SIZE), anchor="lm")

    def _get_x_coordinate(self, span: Span) -> float:
        return self.text_x - 12 - self.level_indent * self.span_heights[span]


def _find_nearest_value(sorted_values: list[int], target: float) -> int:
    index = bisect_left(sorted_values, target)
    return min(sorted_values[max(0, index - 1) : index + 1], key=lambda value: abs(value - target))


def _wrap_text(text: str, width: float) -> Iterator[str]:
    get_text_width, line = _load_font(TEXT_FONT_SIZE).getlength, ""
    for word in text.split():
        if line and get_text_width(f"{line} {word}") > width:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
        while get_text_width(line[:200]) > width:  # split a word that exceeds `width`
            fitting_length = next(n for n in range(1, 201) if get_text_width(line[: n + 1]) > width)
            yield line[:fitting_length]
            line = line[fitting_length:]
    yield line


@cache
def _load_font(size: int) -> ImageFont.FreeTypeFont:
    """Load matplotlib's bundled DejaVu Sans, which covers Cyrillic and needs no system fonts."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)
