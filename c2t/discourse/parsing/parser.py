"""The RST parser: predicts units, tree, nuclearity and relations for Russian or English text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from c2t.discourse import weights
from c2t.discourse.errors import InvalidDataError
from c2t.discourse.parsing.encoder import EncodedText, Encoder
from c2t.discourse.parsing.heads import Heads, UnitFeatures
from c2t.discourse.trees.tree import LABELS, Node, Tree, sort_preorder
from c2t.models.download import guard_model_load

MAX_LENGTH, MAX_UNITS = 15_000, 450


class Parser:
    def __init__(self, encoder: Encoder, heads: Heads) -> None:
        self.encoder = encoder
        self.heads = heads

    @classmethod
    def load(cls, path: Path | None = None, cache_directory: Path | None = None) -> Self:
        path = path or weights.PARSER_PATH
        tensors, metadata = weights.load_checkpoint(path, Heads)
        encoder = Encoder(metadata["encoder"], cache_directory)
        with guard_model_load(str(path)):
            heads = Heads(encoder.embedding_size).eval()
        heads.load_state_dict(tensors)
        return cls(encoder, heads)

    def save(self, path: Path) -> None:
        weights.save_checkpoint(self.heads, path, encoder=self.encoder.name)

    def parse(self, text: str) -> Tree:
        return self.parse_encoded(self.encode(text))

    def encode(self, text: str) -> EncodedText:
        validate_text(text)
        return self.encoder(normalize_text(text))

    @torch.no_grad()
    def parse_encoded(self, encoded: EncodedText, starts: Sequence[int] | None = None) -> Tree:
        """Parse `encoded` into a tree. `starts` gives the unit offsets; by default predict them."""
        token_states = self._project_tokens(encoded)
        starts = starts or self._segment_text(encoded, token_states)
        if len(starts) > MAX_UNITS:
            raise InvalidDataError(
                f"The text has {len(starts)} units; the limit is {MAX_UNITS}. Shorten it."
            )
        nodes = self._build_nodes(
            self.heads.encode_units(encoded, token_states, starts), len(starts)
        )
        return Tree(encoded.text, tuple(starts), sort_preorder(nodes))

    @torch.no_grad()
    def compute_label_logprobs(self, units: Sequence[str], split: int) -> Tensor:
        """Return the log-probability of each of `LABELS` between units[:split] and the rest."""
        tree = Tree.from_units(list(units), ())
        encoded = self.encoder(tree.text)
        unit_features = self.heads.encode_units(encoded, self._project_tokens(encoded), tree.starts)
        return self.heads.compute_label_logits(unit_features, [(0, split, len(units))])[
            0
        ].log_softmax(0)

    def _project_tokens(self, encoded: EncodedText) -> Tensor:
        return self.heads.project_tokens(self.heads.standardize_vectors(encoded.vectors))

    def _segment_text(self, encoded: EncodedText, token_states: Tensor) -> list[int]:
        text, is_unit_start = (
            encoded.text,
            (self.heads.compute_boundary_logits(token_states) > 0).tolist(),
        )
        predicted_starts = [
            encoded.offsets[token_index]
            for token_index in find_boundary_candidates(encoded)
            if is_unit_start[token_index]
        ]
        line_starts = [index + 1 for index, character in enumerate(text) if character == "\n"]
        starts = [0]
        candidates = sorted({*predicted_starts, *line_starts})
        for start, end in zip(candidates, [*candidates[1:], len(text)], strict=False):
            # A segment of only punctuation or emoji is merged into the preceding unit.
            if any(map(str.isalnum, text[start:end])) and any(
                map(str.isalnum, text[starts[-1] : start])
            ):
                starts.append(start)
        return starts

    def _build_nodes(self, units: UnitFeatures, unit_count: int) -> list[Node]:
        """Greedy top-down parsing: split each span at its best boundary, one batch per level."""
        splits: list[tuple[int, int, int]] = []
        spans = [(0, unit_count)]
        while spans := [(start, end) for start, end in spans if end - start > 1]:
            best_splits = self.heads.compute_split_logits(units, spans).argmax(1).tolist()
            level = [
                (start, split, end) for (start, end), split in zip(spans, best_splits, strict=True)
            ]
            splits += level
            spans = [
                child for start, split, end in level for child in ((start, split), (split, end))
            ]
        labels = self.heads.compute_label_logits(units, splits).argmax(1).tolist() if splits else []
        return [Node(*split, LABELS[label]) for split, label in zip(splits, labels, strict=True)]


@weights.cache_singleton
def load_pretrained() -> Parser:
    return Parser.load()


def validate_text(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise InvalidDataError(
            f"The text has {len(text)} characters; the limit is {MAX_LENGTH}. Shorten it."
        )
    if not any(map(str.isalnum, text)):
        raise InvalidDataError("The text has no words. Give a sentence or more.")


def normalize_text(text: str) -> str:
    """Collapse whitespace, and remove line breaks that only wrap a sentence."""
    fragments: list[str] = []
    follows_text = False
    for line in text.replace("\ufeff", "").splitlines():
        if words := line.split():
            fragments += [" " if follows_text and words[0][0].islower() else "\n", " ".join(words)]
        follows_text = bool(words)
    return "".join(fragments[1:])


def find_boundary_candidates(encoded: EncodedText) -> list[int]:
    """Return the indices of tokens that may start a unit: after a space, a dash or a comma."""
    text, offsets = encoded.text, encoded.offsets
    return [
        token_index
        for token_index, offset in enumerate(offsets)
        if token_index
        and offsets[token_index - 1] < offset < len(text)
        and (
            text[offset - 1].isspace() or (text[offset - 1] in "—–,;!?" and text[offset].isalpha())
        )
    ]
