"""Trains and evaluates the parser's heads."""

import logging
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from c2t.discourse.parsing.encoder import EncodedText, Encoder
from c2t.discourse.parsing.heads import Heads
from c2t.discourse.parsing.parser import Parser, find_boundary_candidates
from c2t.discourse.training.loop import train_model
from c2t.discourse.training.parseval import (
    build_right_branching_tree,
    compute_parseval,
    compute_segmentation_f1,
)
from c2t.discourse.trees.tree import LABELS, Node, Span, Tree

log = logging.getLogger(__name__)


class Document(NamedTuple):
    tree: Tree
    encoded: EncodedText


def encode_documents(encoder: Encoder, trees: Sequence[Tree]) -> list[Document]:
    log.info("encoding %d documents", len(trees))
    return [Document(tree, encoder(tree.text)) for tree in trees]


def train_parser(
    encoder: Encoder, trees: Sequence[Tree], dev_trees: Sequence[Tree], epochs: int
) -> Parser:
    documents, dev_documents = (
        encode_documents(encoder, trees),
        encode_documents(encoder, dev_trees),
    )
    parser = Parser(encoder, heads := Heads(encoder.embedding_size))
    sample = torch.cat([document.encoded.vectors[::10] for document in documents])
    heads.mean, heads.spread = sample.mean(0), sample.std(0, correction=0).clamp_min(1e-3)

    def compute_dev_score() -> float:
        scores = evaluate_parser(parser, dev_documents)
        log.info(", ".join(f"{name} {value:.3f}" for name, value in scores.items()))
        return scores["segmentation"] + scores["span"] + scores["full"]

    # Each document is used twice per epoch: complete, and as a subtree of typical input length.
    examples = [(document, is_complete) for document in documents for is_complete in (True, False)]
    train_model(
        heads,
        examples,
        lambda batch: torch.stack(
            [
                _compute_loss(heads, document if is_complete else _sample_subtree(document))
                for document, is_complete in batch
            ]
        ).mean(),
        epochs=epochs,
        batch_size=2,
        learning_rate=2e-3,
        weight_decay=0.1,
        compute_dev_score=compute_dev_score,
    )
    return parser


def evaluate_parser(parser: Parser, documents: Sequence[Document]) -> dict[str, float]:
    gold_trees = [document.tree for document in documents]
    end_to_end_trees = [parser.parse_encoded(encoded) for _, encoded in documents]
    gold_unit_trees = [parser.parse_encoded(encoded, tree.starts) for tree, encoded in documents]
    return {
        "segmentation": compute_segmentation_f1(gold_trees, end_to_end_trees),
        **compute_parseval(gold_trees, gold_unit_trees),
        "full from text": compute_parseval(gold_trees, end_to_end_trees)["full"],
    }


def evaluate_baseline(trees: Sequence[Tree]) -> dict[str, float]:
    return compute_parseval(trees, [build_right_branching_tree(tree) for tree in trees])


def _compute_loss(heads: Heads, document: Document) -> Tensor:
    tree, encoded = document
    token_states = heads.project_tokens(heads.standardize_vectors(encoded.vectors))
    boundary_targets = torch.zeros(len(token_states))
    boundary_targets[encoded.get_token_indices(tree.starts)] = 1
    candidates = find_boundary_candidates(encoded) or [0]
    loss = 4 * binary_cross_entropy_with_logits(
        heads.compute_boundary_logits(token_states)[candidates], boundary_targets[candidates]
    )
    if not tree.nodes:
        return loss

    # Add random spans: after a wrong split, inference reaches spans that are in no gold tree.
    units = heads.encode_units(encoded, token_states, tree.starts)
    spans = [node.span for node in tree.nodes]
    spans += [_sample_span(len(tree.starts), 12) for _ in tree.nodes[::2]]
    splits = torch.tensor([_find_highest_node(tree, span).split for span in spans])
    labels = torch.tensor([LABELS.index(node.label) for node in tree.nodes])
    label_logits = heads.compute_label_logits(units, [node[:3] for node in tree.nodes])
    return (
        loss
        + cross_entropy(heads.compute_split_logits(units, spans), splits)
        + cross_entropy(label_logits, labels, label_smoothing=0.05)
    )


def _find_highest_node(tree: Tree, span: Span) -> Node:
    """Return the gold node nearest the root whose split point is inside `span`."""
    return next(node for node in tree.nodes if span[0] < node.split < span[1])


def _sample_span(unit_count: int, max_length: int) -> Span:
    length = int(torch.randint(2, min(unit_count, max_length) + 1, ()))
    start = int(torch.randint(unit_count - length + 1, ()))
    return start, start + length


def _sample_subtree(document: Document) -> Document:
    """Return a random subtree of 3 to 30 units as a separate `Document`."""
    tree, encoded = document
    small_nodes = [node for node in tree.nodes if 3 <= node.end - node.start <= 30]
    if not small_nodes:
        return document
    lengths = torch.tensor([float(node.end - node.start) for node in small_nodes])
    first, last = small_nodes[int(lengths.multinomial(1))].span
    start, end = tree.starts[first], (*tree.starts, len(tree.text))[last]
    nodes = tuple(
        Node(node.start - first, node.split - first, node.end - first, node.label)
        for node in tree.nodes
        if first <= node.start and node.end <= last
    )
    token_slice = slice(bisect_left(encoded.offsets, start), bisect_left(encoded.offsets, end))
    text = tree.text[start:end]
    return Document(
        Tree(text, tuple(offset - start for offset in tree.starts[first:last]), nodes),
        EncodedText(
            text,
            [offset - start for offset in encoded.offsets[token_slice]],
            encoded.vectors[token_slice],
        ),
    )
