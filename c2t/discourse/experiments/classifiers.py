"""Scores a generator by the accuracy of real-versus-generated classifiers; lower is better.

RSTRecNN uses the discourse tree, as the paper proposes. The control classifiers show how much of
its accuracy is due to discourse structure.

This is not a detector of machine text: each classifier is fitted to one generator and one corpus.
"""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from random import Random
from statistics import fmean
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as logistic_loss
from torch.nn.functional import normalize

from c2t.discourse.errors import InvalidDataError
from c2t.discourse.experiments.recnn import ParsedDocument, RSTRecNN
from c2t.discourse.parsing.parser import Parser
from c2t.discourse.training.loop import train_model
from c2t.discourse.trees.tree import LABELS, Node, Tree, sort_preorder

log = logging.getLogger(__name__)

FOLD_COUNT, MAX_WORDS = 5, 250
DEFAULT_RELATIONS = {"elaboration", "joint"}


class TextPair(NamedTuple):
    real: str
    generated: str
    group: str  # pairs with the same `group`, such as a movie, are in the same split


class Fold(NamedTuple):
    """One fold's text indices. Each real text has an even index; its generated text is next."""

    train: list[int]
    dev: list[int]
    test: list[int]


def evaluate_classifiers(
    parser: Parser, pairs: Sequence[TextPair], *, controls: bool = True
) -> dict[str, float]:
    """Return each classifier's cross-validated accuracy, and tree statistics for both classes."""
    folds = build_folds([pair.group for pair in pairs])
    texts = [text for pair in pairs for text in normalize_texts(pair.real, pair.generated)]
    log.info("parsing %d texts", len(texts))
    trees, units = zip(*(_parse_and_embed(parser, text) for text in texts), strict=True)
    all_units = torch.cat(units)
    mean, std = all_units.mean(0), all_units.std(0).clamp_min(1e-3)
    parsed = [
        ParsedDocument((embeddings - mean) / std, tree.nodes)
        for embeddings, tree in zip(units, trees, strict=True)
    ]

    random = Random(0)
    structure_only = [
        ParsedDocument(torch.zeros(len(text.units), 1), text.nodes) for text in parsed
    ]
    random_trees = [
        ParsedDocument(text.units, _sample_tree(len(text.units), random)) for text in parsed
    ]
    means = normalize(torch.stack([text.units.mean(0) for text in parsed]))
    classifiers: dict[str, Callable[[Fold], Tensor]] = {
        "RSTRecNN": partial(_classify_with_recnn, parsed),
        "structure only": partial(_classify_with_recnn, structure_only),
        "random trees": partial(_classify_with_recnn, random_trees),
        "mean embedding": partial(_classify_with_ridge, means @ means.T),
        "TF-IDF": partial(_classify_with_tf_idf, texts),
    }
    scores = {}
    torch.manual_seed(0)
    for name, classify in list(classifiers.items())[: None if controls else 1]:
        is_correct = torch.cat([_compute_correctness(classify(fold), fold.test) for fold in folds])
        scores[name] = float(is_correct.mean())
        log.info("%s: %.3f", name, scores[name])
    for class_name, class_trees in (("real", trees[::2]), ("generated", trees[1::2])):
        scores |= {
            f"{name}, {class_name}": value
            for name, value in compute_tree_stats(class_trees).items()
        }
    return scores


def compute_tree_stats(trees: Sequence[Tree]) -> dict[str, float]:
    """Measure the two defects that the paper reports: default relations and chain-like trees."""
    is_default = [node.label.relation in DEFAULT_RELATIONS for tree in trees for node in tree.nodes]
    return {
        "Elaboration and Joint": fmean(is_default or [0]),
        "depth": fmean(tree.depth for tree in trees),
        "units": fmean(len(tree.starts) for tree in trees),
    }


def normalize_texts(*texts: str) -> list[str]:
    """Normalize the case, whitespace and word count of `texts`, so that none leaks the label."""
    words = [text.lower().split() for text in texts]
    return [" ".join(text_words[: min(MAX_WORDS, *map(len, words))]) for text_words in words]


def build_folds(groups: Sequence[str]) -> list[Fold]:
    group_names = sorted(set(groups))
    if len(group_names) < FOLD_COUNT:
        raise InvalidDataError(
            f"The texts fall into {len(group_names)} groups. "
            f"Give at least {FOLD_COUNT}; hundreds are better."
        )
    Random(0).shuffle(group_names)
    fold_by_group = {name: index % FOLD_COUNT for index, name in enumerate(group_names)}
    folds = [Fold([], [], []) for _ in range(FOLD_COUNT)]
    for fold_index, fold in enumerate(folds):
        split_by_fold = {fold_index: fold.test, (fold_index + 1) % FOLD_COUNT: fold.dev}
        for index, group in enumerate(groups):
            split_by_fold.get(fold_by_group[group], fold.train).extend((2 * index, 2 * index + 1))
    return folds


def _parse_and_embed(parser: Parser, text: str) -> tuple[Tree, Tensor]:
    encoded = parser.encode(text)
    tree = parser.parse_encoded(encoded)
    parts = encoded.vectors.tensor_split(encoded.get_token_indices(tree.starts[1:]))
    return tree, torch.stack([part.mean(0) for part in parts]).nan_to_num()


def _sample_tree(unit_count: int, random: Random) -> tuple[Node, ...]:
    boundaries, nodes = list(range(unit_count + 1)), []
    while len(boundaries) > 2:
        index = random.randrange(1, len(boundaries) - 1)
        nodes.append(
            Node(
                boundaries[index - 1],
                boundaries[index],
                boundaries[index + 1],
                random.choice(LABELS),
            )
        )
        del boundaries[index]
    return sort_preorder(nodes)


def _get_labels(indices: Sequence[int]) -> Tensor:
    return (torch.tensor(indices) % 2).float()


def _compute_correctness(logits: Tensor, indices: Sequence[int]) -> Tensor:
    return ((logits > 0) == _get_labels(indices)).float()


def _classify_with_recnn(texts: Sequence[ParsedDocument], fold: Fold) -> Tensor:
    model = RSTRecNN(texts[0].units.shape[1])

    def compute_logits(indices: Sequence[int]) -> Tensor:
        return model.forward([texts[index] for index in indices])

    train_model(
        model,
        fold.train,
        lambda batch: logistic_loss(compute_logits(batch), _get_labels(batch)),
        epochs=8,
        batch_size=min(32, len(fold.train) // 6),
        learning_rate=2e-3,
        compute_dev_score=lambda: float(
            _compute_correctness(compute_logits(fold.dev), fold.dev).mean()
        ),
        log_level=logging.DEBUG,
    )
    return compute_logits(fold.test).detach()


def _classify_with_ridge(gram_matrix: Tensor, fold: Fold) -> Tensor:
    """Return test logits of dual-form ridge regression. `fold.dev` selects the penalty."""
    # Adding 1 to the Gram matrix fits an intercept.
    train_gram = gram_matrix[fold.train][:, fold.train] + 1

    def compute_logits(penalty: float) -> Tensor:
        ridge = train_gram + penalty * torch.eye(len(fold.train))
        dual: Tensor = torch.linalg.solve(ridge, 2 * _get_labels(fold.train) - 1)
        return (gram_matrix[:, fold.train] + 1) @ dual

    candidates = map(compute_logits, (3, 1, 0.3, 0.1))
    return max(
        candidates,
        key=lambda logits: float(_compute_correctness(logits[fold.dev], fold.dev).mean()),
    )[fold.test]


def _classify_with_tf_idf(texts: Sequence[str], fold: Fold) -> Tensor:
    """Return test logits from TF-IDF of unigrams and bigrams, with IDF from `fold.train`."""
    tokens = [re.findall(r"\w+|\S", text) for text in texts]
    terms = [Counter([*words, *map(" ".join, pairwise(words))]) for words in tokens]
    document_frequency = Counter(term for index in fold.train for term in terms[index])
    vocabulary = [term for term, count in document_frequency.most_common(20_000) if count > 1]
    column_by_term = {term: index for index, term in enumerate(vocabulary)}
    counts = torch.zeros(len(texts), len(vocabulary))
    for row, term_counts in zip(counts, terms, strict=True):
        known_terms = [term for term in term_counts if term in column_by_term]
        row[[column_by_term[term] for term in known_terms]] = torch.tensor(
            [float(term_counts[term]) for term in known_terms]
        )
    idf = (
        1
        + (len(fold.train) / torch.tensor([document_frequency[term] for term in vocabulary])).log()
    )
    vectors = normalize(counts.log1p() * idf)
    return _classify_with_ridge(vectors @ vectors.T, fold)
