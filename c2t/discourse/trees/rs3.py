"""Reads and writes rs3, the XML format of RSTTool and rstWeb. Ignores rs4's secondary edges."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from c2t.discourse.errors import InvalidDataError
from c2t.discourse.trees.tree import Label, Node, Span, Tree

MAX_BYTES = 20_000_000
_MAX_CHAIN_LENGTH = 50
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_tree(path: Path) -> Tree:
    try:
        with path.open("rb") as file:
            return loads(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise InvalidDataError(f"Cannot read {path}: {error.strerror}.") from None
    except InvalidDataError as error:
        raise InvalidDataError(f"{path}: {error}") from None


def loads(xml: str | bytes) -> Tree:
    """Parse `xml` and binarize it: lists branch right, and right satellites attach first.

    A list longer than `_MAX_CHAIN_LENGTH` is bisected instead, so a flat file gives a shallow tree.
    """
    if len(xml) > MAX_BYTES:
        raise InvalidDataError(
            f"it is over the limit of {MAX_BYTES // 10**6} MB. Split the document."
        )
    try:
        root = ElementTree.fromstring(xml)
    # The last two exception types are raised for an unsupported XML encoding.
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InvalidDataError(
            f"not an rs3 file ({error}). Export it again as rs3, in UTF-8."
        ) from None
    return _Rs3Parser(root).build_tree()


class _Rs3Parser:
    def __init__(self, root: Element) -> None:
        self.multinuclear_relations = {
            r.get("name") for r in root.iter("rel") if r.get("type") == "multinuc"
        }
        self.segments = {segment: index for index, segment in enumerate(root.iter("segment"))}
        self.children: dict[str | None, list[Element]] = defaultdict(list)
        self.elements = [*self.segments, *root.iter("group")]
        for element in self.elements:
            self.children[element.get("parent") or None].append(element)
        self.spans: dict[Element, Span] = {}
        self.nodes: list[Node] = []

    def build_tree(self) -> Tree:
        units = [" ".join((segment.text or "").split()) for segment in self.segments]
        if not units or not all(units):
            raise InvalidDataError("it has an empty segment, or none. Give every segment its text.")
        for element in reversed(self._sort_breadth_first()):
            self.spans[element] = self._build_subtree(element)
        # A file may contain several trees, for example one per paragraph.
        root_span = self._join_nuclei([(self.spans[root], "joint") for root in self.children[None]])
        if root_span != (0, len(units)):
            raise InvalidDataError("some segments hang from no root. Attach them in an RST editor.")
        return Tree.from_units(units, self.nodes)

    def _sort_breadth_first(self) -> list[Element]:
        id_counts = Counter(element.get("id") for element in self.elements)
        if duplicate_id := next((id for id, count in id_counts.items() if id and count > 1), None):
            raise InvalidDataError(
                f"the id {duplicate_id[:40]!r} is used twice. Give each element its own."
            )
        ordered = list(self.children[None])
        for element in ordered:  # the list is extended during iteration
            ordered += self.children[element.get("id", "")]
        return ordered

    def _build_subtree(self, element: Element) -> Span:
        """Create the nodes that join `element` to its nuclei and satellites; return its span."""
        nuclei: list[tuple[Span, str]] = []
        satellites: list[tuple[Span, str]] = []
        if element in self.segments:
            nuclei.append(((self.segments[element], self.segments[element] + 1), "span"))
        for child in self.children[element.get("id", "")]:
            name = child.get("relname", "span")
            is_list_member = (
                element.get("type") == "multinuc" and name in self.multinuclear_relations
            )
            (nuclei if is_list_member or name == "span" else satellites).append(
                (self.spans[child], name)
            )
        span = self._join_nuclei(nuclei)
        for satellite, name in sorted(s for s in satellites if s[0] > span):
            span = self._join_spans(span, satellite, Label(name, "NS"))
        for satellite, name in sorted((s for s in satellites if s[0] < span), reverse=True):
            span = self._join_spans(satellite, span, Label(name, "SN"))
        return span

    def _join_nuclei(self, members: list[tuple[Span, str]]) -> Span:
        if not members:
            raise InvalidDataError(
                "a group has no nucleus, or the tree no root. Fix it in an RST editor."
            )
        members = sorted(members)
        if len(members) > _MAX_CHAIN_LENGTH:
            middle = len(members) // 2
            label = Label(members[middle - 1][1], "NN")
            return self._join_spans(
                self._join_nuclei(members[:middle]), self._join_nuclei(members[middle:]), label
            )
        *others, (span, _) = members
        for member, name in reversed(others):
            span = self._join_spans(member, span, Label(name, "NN"))
        return span

    def _join_spans(self, left: Span, right: Span, label: Label) -> Span:
        if left[1] != right[0]:
            raise InvalidDataError(
                f"a relation skips segment {left[1] + 1}. Fix it in an RST editor."
            )
        self.nodes.append(Node(left[0], left[1], right[1], label))
        return left[0], right[1]


def dumps(tree: Tree) -> str:
    root = Element("rst")
    relations = SubElement(SubElement(root, "header"), "relations")
    relation_types = {
        (name, "multinuc" if nuclearity == "NN" else "rst") for *_, (name, nuclearity) in tree.nodes
    }
    for name, relation_type in sorted(relation_types):
        SubElement(relations, "rel", name=name, type=relation_type)

    body = SubElement(root, "body")
    elements: dict[Span, Element] = {}

    def add_element(tag: str, **attributes: str) -> Element:
        return SubElement(body, tag, {"id": str(len(body) + 1), **attributes})

    def attach_child(child: Element, parent: Element, name: str) -> Element:
        child.attrib.update(parent=parent.attrib["id"], relname=name)
        return parent

    for index, unit in enumerate(tree.units):
        elements[index, index + 1] = add_element("segment")
        body[index].text = _INVALID_XML_CHARACTERS.sub(" ", unit)
    for node in reversed(tree.nodes):
        name, nuclearity = node.label
        left, right = elements[node.left], elements[node.right]
        if nuclearity == "NN":
            group = attach_child(left, add_element("group", type="multinuc"), name)
            elements[node.span] = attach_child(right, group, name)
            continue
        nucleus, satellite = (left, right) if nuclearity == "NS" else (right, left)
        if nucleus.get("type") == "multinuc" and (name, "multinuc") in relation_types:
            # Without this span group, `loads` would parse the satellite as another nucleus.
            nucleus = attach_child(nucleus, add_element("group", type="span"), "span")
        attach_child(satellite, nucleus, name)
        elements[node.span] = attach_child(nucleus, add_element("group", type="span"), "span")
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"
