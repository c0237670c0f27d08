import json

import pytest
from hypothesis import given

from c2t.discourse.errors import InvalidDataError
from c2t.discourse.trees import rs3
from c2t.discourse.trees.tree import Tree
from tests.c2t.discourse.trees import generate_trees, is_binary_tree


def build_document(body):
    relations = '<rel name="list" type="multinuc"/><rel name="cause" type="rst"/>'
    return f"<rst><header><relations>{relations}</relations></header><body>{body}</body></rst>"


def build_segment(segment_id, parent="", relation=""):
    attributes = f'id="{segment_id}" parent="{parent}" relname="{relation}"'
    return f"<segment {attributes}>unit {segment_id}</segment>"


def parse_nodes(body):
    return [(*node[:3], *node.label) for node in rs3.loads(build_document(body)).nodes]


@given(generate_trees())
def test_dumps_and_loads_round_trip(tree):
    assert rs3.loads(rs3.dumps(tree)) == tree


def test_loads_binarizes_list_right_branching():
    body = (
        "".join(build_segment(index, 9, "list") for index in (1, 2, 3))
        + '<group id="9" type="multinuc"/>'
    )
    assert parse_nodes(body) == [(0, 1, 3, "list", "NN"), (1, 2, 3, "list", "NN")]


def test_loads_attaches_right_satellite_first():
    body = build_segment(1, 2, "cause") + build_segment(2) + build_segment(3, 2, "cause")
    assert parse_nodes(body) == [(0, 1, 3, "cause", "SN"), (1, 2, 3, "cause", "NS")]


def test_loads_collapses_single_member_list():
    body = (
        build_segment(1, 9, "list")
        + build_segment(2, 9, "cause")
        + '<group id="9" type="multinuc"/>'
    )
    assert parse_nodes(body) == [(0, 1, 2, "cause", "NS")]


def test_loads_joins_multiple_roots():
    assert parse_nodes(build_segment(1) + build_segment(2)) == [(0, 1, 2, "joint", "NN")]


@pytest.mark.parametrize("parent", ["", 0], ids=["no parent", "one list"])
def test_loads_builds_shallow_tree_from_long_flat_file(parent):
    body = "".join(build_segment(index, parent, "list") for index in range(1, 601))
    tree = rs3.loads(build_document(body + '<group id="0" type="multinuc"/>' * (parent == 0)))
    assert is_binary_tree(tree.nodes, 600)
    assert tree.depth < 60
    assert json.loads(tree.to_json())["units"] == [f"unit {index}" for index in range(1, 601)]


def test_deep_tree_round_trips_with_linear_output_size():
    tree = rs3.loads(
        build_document(
            "".join(build_segment(index + 1, index or "", "cause") for index in range(3000))
        )
    )
    assert tree.depth == 2999
    assert rs3.loads(rs3.dumps(tree)) == tree
    assert tree.to_json().endswith("2998, 2999" + "]}" * 2999 + "}")
    assert str(tree).endswith("(2999) S unit 3000")
    assert max(map(len, str(tree).splitlines())) < 120


def test_loads_rejects_file_over_size_limit():
    with pytest.raises(InvalidDataError, match="limit of 20 MB"):
        rs3.loads(b" " * 20_000_001)


def test_dumps_replaces_control_characters():
    assert rs3.loads(rs3.dumps(Tree.from_units(["a\x01b"], []))).units == ("a b",)


@pytest.mark.parametrize(
    ("xml", "expected_message"),
    [
        ('<?xml version="1.0" encoding="shift_jis"?><rst/>', "in UTF-8"),
        (build_document(build_segment(1) + build_segment(1, 1, "cause")), "'1' is used twice"),
        ("plain text", "not an rs3 file"),
        (build_document(""), "empty segment, or none"),
        (build_document(build_segment(1) + build_segment(2, 7, "cause")), "no root"),
        (build_document(build_segment(1, 2, "cause") + build_segment(2, 1, "cause")), "no root"),
        (
            build_document(build_segment(1) + build_segment(2) + build_segment(3, 1, "cause")),
            "skips segment 2",
        ),
    ],
)
def test_read_tree_rejects_invalid_file_and_names_path(tmp_path, xml, expected_message):
    (path := tmp_path / "bad.rs3").write_text(xml)
    with pytest.raises(InvalidDataError, match=rf"bad\.rs3.*{expected_message}"):
        rs3.read_tree(path)
