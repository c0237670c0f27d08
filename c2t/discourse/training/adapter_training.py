"""Trains the LoRA adapter with which GPT-2 fills a plan's leaves."""

import re
from collections.abc import Sequence
from functools import partial
from random import Random

import torch
from transformers import GPT2LMHeadModel, PreTrainedTokenizerBase

from c2t.discourse.errors import InvalidDataError
from c2t.discourse.planning import adapter_prompt
from c2t.discourse.planning.adapter import Adapter
from c2t.discourse.planning.connectives import get_connectives, get_unsupported_labels
from c2t.discourse.planning.plan import EMPTY, split_into_plans
from c2t.discourse.training.loop import iterate_batches, train_model
from c2t.discourse.trees.lexicon import detect_tree_language
from c2t.discourse.trees.tree import Tree

TrainingExample = tuple[list[int], int]  # token ids, and the index of the first loss target

CONTEXT_TOKENS, MAX_EXAMPLE_TOKENS, BATCH_SIZE = 16, 96, 8
FIRST_TOKEN_LOSS_WEIGHT = 5  # a leaf's first word carries most of the relation signal
_NON_PROSE_PATTERN = re.compile(
    r"[(\[\]]|--|\b[Uu][hm]\b"
)  # Matches citations, parentheticals and transcribed speech.


def build_examples(
    tokenizer: PreTrainedTokenizerBase, trees: Sequence[Tree], max_count: int
) -> list[TrainingExample]:
    """Sample up to `max_count` leaves, each prompted with the leaves before it in fill order."""

    def encode_text(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False))

    if tokenizer.eos_token_id != adapter_prompt.BOS_TOKEN_ID:
        raise InvalidDataError(
            "The adapter needs GPT-2's own tokens. Name a model that has them with --lm."
        )
    examples = []
    for tree in trees:
        excluded_labels = get_unsupported_labels(detect_tree_language(tree))
        for first_unit, plan in split_into_plans(tree):
            units = tree.units[first_unit : first_unit + len(plan)]
            if (
                not first_unit
                or excluded_labels & set(plan.symbols)
                or _NON_PROSE_PATTERN.search(" ".join(units))
            ):
                continue
            context_ids = encode_text(tree.text[: tree.starts[first_unit]][-200:].rstrip())[
                -CONTEXT_TOKENS:
            ]
            filled_leaves: dict[int, list[int]] = {}
            for leaf in plan.get_generation_order():
                prompt = adapter_prompt.encode_prompt(plan, context_ids, filled_leaves, leaf)
                filled_leaves[leaf] = encode_text(f" {units[leaf]}")
                token_ids = [
                    *prompt,
                    *filled_leaves[leaf],
                    adapter_prompt.MARKER_BY_LABEL[plan.get_label_before(leaf + 1)],
                ]
                # The loss also covers the leaves to its left, which adds no forward pass cost.
                if len(token_ids) <= MAX_EXAMPLE_TOKENS:
                    examples.append(
                        (
                            token_ids,
                            prompt.index(adapter_prompt.SEP_TOKEN_ID) + 1 + len(context_ids),
                        )
                    )
    if not examples:
        raise InvalidDataError("The treebank has no plain prose to learn from. Name a larger one.")
    Random(0).shuffle(examples)
    return examples[:max_count]


def initialize_adapter(
    model: GPT2LMHeadModel, tokenizer: PreTrainedTokenizerBase, language: str
) -> Adapter:
    """Return a new adapter, with each relation marker at the mean embedding of its connectives.

    This initialization helps when the training set is small.
    """
    adapter, embeddings = (
        Adapter(model, adapter_prompt.MARKER_TOKEN_IDS),
        model.transformer.wte.weight,
    )
    with torch.no_grad():
        adapter.marker_rows[:] = embeddings[tokenizer.encode(", ... and")].mean(0)
        for row, symbol in zip(adapter.marker_rows, adapter_prompt.MARKER_BY_LABEL, strict=False):
            if symbol != EMPTY and symbol not in get_unsupported_labels(language):
                words = "".join(get_connectives(symbol, language))
                row[:] = embeddings[tokenizer.encode(words)].mean(0)
    return adapter


def train_adapter(
    adapter: Adapter, model: GPT2LMHeadModel, examples: Sequence[TrainingExample]
) -> None:
    # Batch examples by length to minimize padding.
    length_batches = list(
        iterate_batches(sorted(examples, key=lambda example: len(example[0])), BATCH_SIZE)
    )

    def compute_loss(batch: list[list[TrainingExample]]) -> torch.Tensor:
        return adapter.compute_loss(model, batch[0], after_marker_weight=FIRST_TOKEN_LOSS_WEIGHT)

    train_model(adapter, length_batches, compute_loss, epochs=1, batch_size=1, learning_rate=2e-3)


@torch.no_grad()
def compute_nll(
    adapter: Adapter, model: GPT2LMHeadModel, examples: Sequence[TrainingExample]
) -> float:
    """Return the mean negative log-likelihood of `examples`, in nats per target token."""
    token_counts = [len(token_ids) - target_start for token_ids, target_start in examples]
    losses = map(partial(adapter.compute_loss, model), iterate_batches(examples, 1))
    return sum(float(loss) * count for loss, count in zip(losses, token_counts, strict=True)) / sum(
        token_counts
    )
