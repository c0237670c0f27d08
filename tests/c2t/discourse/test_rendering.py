from io import BytesIO
from random import Random

import pytest
from PIL import Image

from c2t.discourse.trees.lexicon import load_lexicon
from c2t.discourse.trees.rendering import PAGE_MARGIN, PAGE_WIDTH, RELATION_COLORS, render_tree
from c2t.discourse.trees.tree import RELATIONS, Tree
from c2t.languages import CODES
from tests.c2t.discourse.trees import make_synthetic_tree


@pytest.mark.parametrize("language", CODES)
def test_every_relation_has_display_name_and_color(language):
    assert load_lexicon(language).relations.keys() == RELATION_COLORS.keys() == RELATIONS.keys()


def test_render_tree_localizes_relation_names():
    tree = make_synthetic_tree(Random(0), sentence_count=1)
    assert render_tree(tree, "ru") != render_tree(tree, "en")


def test_render_tree_draws_distinct_cyrillic_glyphs():
    assert render_tree(Tree.from_units(["жук"], []), "ru") != render_tree(
        Tree.from_units(["щит"], []), "ru"
    )


@pytest.mark.parametrize(
    "tree",
    [
        Tree.from_units(["Да"], []),
        Tree.from_units(["щ" * 1500], []),
        make_synthetic_tree(Random(0), sentence_count=12),
    ],
)
def test_pages_have_expected_dimensions_and_empty_right_margin(tree):
    for png in render_tree(tree, "ru"):
        page = Image.open(BytesIO(png)).convert("L")
        assert page.width == PAGE_WIDTH
        assert PAGE_WIDTH / 20 <= page.height <= 2560
        assert page.crop(
            (PAGE_WIDTH - PAGE_MARGIN + 4, 0, PAGE_WIDTH, page.height)
        ).getextrema() == (255, 255)
