"""Trains the planner, and computes held-out likelihood for it and for an n-gram baseline."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import nll_loss

from c2t.discourse.padding import IGNORE_INDEX, pad_sequences
from c2t.discourse.planning.plan import SYMBOLS, get_next_depth, is_symbol_allowed, split_into_plans
from c2t.discourse.planning.planner import Planner, PlannerInput, get_context_words
from c2t.discourse.training.loop import train_model
from c2t.discourse.trees.tree import Label, Tree

Example = tuple[PlannerInput, tuple[Label, ...]]

VOCABULARY_SIZE = 150


def build_examples(trees: Sequence[Tree]) -> list[Example]:
    result = []
    for tree in trees:
        previous: tuple[Label, ...] = ()
        for first_unit, plan in split_into_plans(tree):
            result.append(
                (PlannerInput(tree.text[: tree.starts[first_unit]], previous), plan.symbols)
            )
            previous = plan.symbols
    return result


def remove_context(dataset: Sequence[Example]) -> list[Example]:
    return [(PlannerInput(), symbols) for _, symbols in dataset]


def train_planner(
    dataset: Sequence[Example], dev_dataset: Sequence[Example], epochs: int
) -> Planner:
    counts = Counter(
        word.lower() for context, _ in dataset for word in get_context_words(context.text)
    )
    planner = Planner([word for word, _ in counts.most_common(VOCABULARY_SIZE)])

    def compute_loss(batch: list[Example]) -> Tensor:
        # Drop the previous plan at random: a story's first plan has a prompt but no previous plan.
        drop_mask = (torch.rand(len(batch)) < 0.2).tolist()
        batch = [
            (PlannerInput(context.text) if is_dropped else context, symbols)
            for (context, symbols), is_dropped in zip(batch, drop_mask, strict=True)
        ]
        return compute_nll(planner, batch)

    train_model(
        planner,
        dataset,
        compute_loss,
        epochs=epochs,
        batch_size=32,
        learning_rate=2e-3,
        weight_decay=0.1,
        compute_dev_score=lambda: -float(compute_nll(planner, dev_dataset)),
    )
    return planner


def compute_nll(planner: Planner, dataset: Sequence[Example]) -> Tensor:
    """Return the mean negative log-likelihood of `dataset`, in nats per symbol."""
    targets = pad_sequences(
        [[SYMBOLS.index(symbol) for symbol in symbols] for _, symbols in dataset], IGNORE_INDEX
    )
    return nll_loss(planner(dataset)[:, :-1].flatten(0, 1), targets.flatten())


class NGramModel:
    """An n-gram model of relations (after Biran and McKeown, 2015), with absolute discounting.

    It is conditioned on the previous plan and constrained by the same grammar as the planner.
    """

    def __init__(self, dataset: Sequence[Example], order: int, discount: float) -> None:
        self.order, self.discount = order, discount
        self._counts: dict[tuple[Label | None, ...], Counter[Label]] = defaultdict(Counter)
        for history, symbol, _ in self._iterate_ngrams(dataset):
            for start in range(len(history) + 1):
                self._counts[history[start:]][symbol] += 1

    @classmethod
    def from_grid_search(
        cls, dataset: Sequence[Example], dev_dataset: Sequence[Example]
    ) -> "NGramModel":
        models = (
            cls(dataset, order, discount) for order in range(1, 6) for discount in (0.7, 0.9, 1.0)
        )
        return min(models, key=lambda model: model.compute_nll(dev_dataset))

    def compute_nll(self, dataset: Sequence[Example]) -> float:
        losses = []
        for history, symbol, depth in self._iterate_ngrams(dataset):
            probabilities = self._compute_probabilities(history)
            total = sum(
                probability
                for other, probability in probabilities.items()
                if is_symbol_allowed(other, depth)
            )
            losses.append(-math.log(probabilities[symbol] / total))
        return sum(losses) / len(losses)

    def _compute_probabilities(self, history: tuple[Label | None, ...]) -> dict[Label, float]:
        lower_order = (
            self._compute_probabilities(history[1:])
            if history
            else dict.fromkeys(SYMBOLS, 1 / len(SYMBOLS))
        )
        if not (counts := self._counts.get(history)):
            return lower_order
        discounted_mass, total = self.discount * len(counts), counts.total()
        return {
            symbol: (max(counts[symbol] - self.discount, 0) + discounted_mass * lower_order[symbol])
            / total
            for symbol in SYMBOLS
        }

    def _iterate_ngrams(
        self, dataset: Sequence[Example]
    ) -> Iterator[tuple[tuple[Label | None, ...], Label, int]]:
        for context, symbols in dataset:
            for index, symbol in enumerate(symbols):
                history = (
                    *context.previous_symbols,
                    None,
                    *symbols[:index],
                )  # None stands for <SEP>
                truncated_history = history[max(0, len(history) - self.order + 1) :]
                yield truncated_history, symbol, get_next_depth(symbols[:index]) or 0
