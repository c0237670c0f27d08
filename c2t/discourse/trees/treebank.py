"""Loads a directory of rs3 files as training data: detokenized text with coarse relations."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from c2t import languages
from c2t.discourse.errors import InvalidDataError
from c2t.discourse.trees import rs3
from c2t.discourse.trees.lexicon import load_lexicon
from c2t.discourse.trees.tree import RELATIONS, Label, Tree

Split = Literal["train", "dev", "test"]

_NO_SPACE_BEFORE = re.compile(r"[.,;:!?%)\]}»”’…/]+|'")
_NO_SPACE_AFTER = re.compile(r"[(\[{«“„‘$£#/]")
_CLITICS = {clitic for code in languages.CODES for clitic in load_lexicon(code).clitics}
_SPLIT_WORDS = {
    token_pair for code in languages.CODES for token_pair in load_lexicon(code).split_words
}


def load_trees(
    directories: Sequence[Path], split: Split, genres: Collection[str] = ()
) -> list[Tree]:
    """Return the trees in the `split` subdirectory of each of `directories`.

    If `genres` is not empty, a file's underscore-separated name must contain one of them.
    """
    trees: list[Tree] = []
    for directory in directories:
        paths = sorted((directory / split).glob("*.rs[34]"))
        if not paths:
            raise InvalidDataError(
                f"{directory / split} holds no .rs3 or .rs4 files. "
                "Name a treebank folder that has train, dev and test subfolders."
            )
        selected_paths = [
            path for path in paths if not genres or set(path.stem.split("_")) & set(genres)
        ]
        if not selected_paths:
            raise InvalidDataError(
                f"No file in {directory / split} is named for these genres. Check --genres."
            )
        trees += map(read_tree, selected_paths)
    return trees


def read_tree(path: Path) -> Tree:
    return detokenize_tree(_coarsen_relations(rs3.read_tree(path), path))


def _coarsen_relations(tree: Tree, path: Path) -> Tree:
    def coarsen_label(label: Label) -> Label:
        name = label.relation.lower()
        name = name if name in RELATIONS else name.partition("-")[0]
        if name not in RELATIONS:
            raise InvalidDataError(
                f"{path} has the relation {label.relation!r}. "
                f"Rename it to one of GUM's: {', '.join(RELATIONS)}."
            )
        # Some files attach a list member to its sibling as a satellite; fix the nuclearity.
        return Label(
            name, label.nuclearity if label.nuclearity in RELATIONS[name] else RELATIONS[name][0]
        )

    nodes = tuple(node._replace(label=coarsen_label(node.label)) for node in tree.nodes)
    return Tree(tree.text, tree.starts, nodes)


def detokenize_tree(tree: Tree) -> Tree:
    """Convert «word , ( word )» to «word, (word)», so models learn no tokenization artifacts."""
    text, starts, previous_token = "", [], ""
    is_in_quotes, omit_space = False, True
    for unit in tree.units:
        tokens = unit.split()
        for index, token in enumerate(tokens):
            is_closing_quote = token == '"' and (is_in_quotes or index == len(tokens) - 1)
            is_hyphen = token == "-" and 0 < index < len(tokens) - 1 and previous_token.isascii()
            is_clitic = token.lower().replace("’", "'") in _CLITICS
            is_word_suffix = is_clitic or (previous_token.lower(), token) in _SPLIT_WORDS
            if not (
                omit_space
                or is_closing_quote
                or is_hyphen
                or is_word_suffix
                or _NO_SPACE_BEFORE.fullmatch(token)
            ):
                text += " "
            if index == 0:
                starts.append(len(text))
            text += token
            if token == '"':
                is_in_quotes = not is_closing_quote
            omit_space = (
                is_hyphen
                or (token == '"' and is_in_quotes)
                or bool(_NO_SPACE_AFTER.fullmatch(token))
            )
            previous_token = token
    return Tree(text, tuple(starts), tree.nodes)
