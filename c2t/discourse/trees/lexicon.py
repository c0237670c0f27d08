"""A language's discourse lexicon, loaded from the optional `discourse.toml` in its package."""

from functools import cache

from pydantic import BaseModel

from c2t import languages
from c2t.discourse.trees.tree import Tree

_SAMPLE_LENGTH = 2000


class DiscourseLexicon(BaseModel):
    relations: dict[str, str] = {}  # display name of each relation in rendered trees
    connectives: dict[str, list[str]] = {}  # by relation label; plans use only these labels
    clitics: list[str] = []  # tokens that a treebank splits from the preceding word
    split_words: list[tuple[str, str]] = []  # words that a treebank splits into two tokens


def detect_tree_language(tree: Tree) -> str:
    return languages.detect_language(tree.text[:_SAMPLE_LENGTH], languages.CODES[0])


@cache
def load_lexicon(language: str) -> DiscourseLexicon:
    return DiscourseLexicon(**languages.load_toml(language, "discourse.toml"))
