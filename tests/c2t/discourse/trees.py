"""Test data: random trees, and a synthetic treebank that a model can learn in seconds."""

from random import Random

from hypothesis import strategies as st

from c2t.discourse.trees import rs3
from c2t.discourse.trees.tree import LABELS, Label, Node, Tree

UNIT_TEXTS = ["the cat sat", "<b>&amp;", "шёл дождь,", "«да»", "it was late.", "😀 x"]


@st.composite
def generate_trees(draw, max_units=14):
    units = draw(st.lists(st.sampled_from(UNIT_TEXTS), min_size=1, max_size=max_units))
    boundaries, nodes = list(range(len(units) + 1)), []
    while len(boundaries) > 2:
        index = draw(st.integers(1, len(boundaries) - 2))
        nodes.append(Node(*boundaries[index - 1 : index + 2], draw(st.sampled_from(LABELS))))
        del boundaries[index]
    return Tree.from_units(units, nodes)


def is_binary_tree(nodes, unit_count):
    spans = [(0, unit_count), *(child for node in nodes for child in (node.left, node.right))]
    expected = [*(node.span for node in nodes), *((unit, unit + 1) for unit in range(unit_count))]
    return sorted(spans) == sorted(expected)


def make_synthetic_tree(random, sentence_count=5):
    """Return a list of sentences, each a clause followed by a causal or adversative clause."""
    clauses = ["the cat went out", "the train was late", "it saw an old fence", "prices rose"]
    label_by_connective = {"because": Label("causal", "NS"), "but": Label("adversative", "NN")}
    units, nodes = [], []
    for index in range(0, 2 * sentence_count, 2):
        connective = random.choice(list(label_by_connective))
        units += [
            f"{random.choice(clauses).capitalize()} ,",
            f"{connective} {random.choice(clauses)} .",
        ]
        nodes.append(Node(index, index + 1, index + 2, label_by_connective[connective]))
        if index + 2 < 2 * sentence_count:
            nodes.append(Node(index, index + 2, 2 * sentence_count, Label("joint", "NN")))
    return Tree.from_units(units, nodes)


def write_treebank(directory):
    random = Random(0)
    for split, count in (("train", 12), ("dev", 2), ("test", 2)):
        (directory / split).mkdir()
        for file_index in range(count):
            name = f"X_{'news' if file_index % 2 else 'bio'}_{file_index}.rs3"
            (directory / split / name).write_text(
                rs3.dumps(make_synthetic_tree(random)), encoding="utf-8"
            )
    return directory
