"""The structure planner: a small GPT that generates the next plan from `context <SEP>`."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from transformers import GPT2Config, GPT2Model

from c2t.discourse import weights
from c2t.discourse.padding import pad_sequences
from c2t.discourse.planning.plan import (
    EMPTY,
    PLAN_DEPTH,
    SYMBOLS,
    Plan,
    get_next_depth,
    is_symbol_allowed,
)
from c2t.discourse.trees.tree import Label
from c2t.models.download import guard_model_load

CONTEXT_WORD_COUNT, MAX_PLAN_LENGTH, HIDDEN_SIZE = 8, 2**PLAN_DEPTH - 1, 64
_DEPTH_TOKENS = tuple(f"<depth {depth}>" for depth in range(PLAN_DEPTH))
_SPECIAL_TOKENS = ("<PAD>", "<SEP>", "<word>", "<Word>", *_DEPTH_TOKENS)
_ALLOWED_SYMBOL_MASK = torch.tensor(
    [[is_symbol_allowed(symbol, depth) for symbol in SYMBOLS] for depth in range(PLAN_DEPTH)]
)


class PlannerInput(NamedTuple):
    """The planner's input, as in the paper: the preceding text and the previous plan."""

    text: str = ""
    previous_symbols: tuple[Label, ...] = ()


def get_context_words(text: str) -> list[str]:
    return re.findall(r"\w+|\S", text[-200:])[-CONTEXT_WORD_COUNT:]


class Planner(nn.Module):
    def __init__(self, words: Sequence[str]) -> None:
        super().__init__()
        self.words = list(words)
        tokens = (*SYMBOLS, *_SPECIAL_TOKENS, *words)
        self._token_to_id = {token: index for index, token in enumerate(tokens)}
        config = GPT2Config(
            vocab_size=len(self._token_to_id),
            n_positions=2 * MAX_PLAN_LENGTH + CONTEXT_WORD_COUNT + 1,
            n_embd=HIDDEN_SIZE,
            n_layer=2,
            n_head=4,
            bos_token_id=None,
            eos_token_id=None,
            use_cache=False,
        )
        self.gpt = GPT2Model(config)
        self.head = nn.Linear(HIDDEN_SIZE, len(SYMBOLS))

    @classmethod
    def load(cls, path: Path = weights.PLANNER_PATH) -> Self:
        tensors, metadata = weights.load_checkpoint(path, cls)
        with guard_model_load(str(path)):
            planner = cls(metadata["words"]).eval()
        planner.load_state_dict(tensors)
        return planner

    def save(self, path: Path) -> None:
        weights.save_checkpoint(self, path, words=self.words)

    def forward(self, batch: Sequence[tuple[PlannerInput, Sequence[Label]]]) -> Tensor:
        """Return next-symbol log-probabilities for each prefix: [batch, symbols + 1, SYMBOLS]."""
        token_to_id, pad_id = self._token_to_id, self._token_to_id["<PAD>"]
        token_ids = pad_sequences(
            [
                self._encode_prompt(planner_input) + [token_to_id[symbol] for symbol in symbols]
                for planner_input, symbols in batch
            ],
            pad_id,
        )
        depths = pad_sequences(
            [
                [get_next_depth(symbols[:length]) or 0 for length in range(len(symbols) + 1)]
                for _, symbols in batch
            ]
        )
        # The token type of each position encodes the depth of the symbol that it predicts.
        token_type_ids = torch.full_like(token_ids, pad_id)
        token_type_ids[:, -depths.shape[1] :] = token_to_id["<depth 0>"] + depths
        output = self.gpt(token_ids, token_type_ids=token_type_ids)
        logits: Tensor = self.head(output.last_hidden_state[:, -depths.shape[1] :])
        return logits.masked_fill(~_ALLOWED_SYMBOL_MASK[depths], -torch.inf).log_softmax(-1)

    @torch.no_grad()
    def sample(
        self,
        planner_input: PlannerInput,
        random: Random,
        excluded_labels: Collection[Label] = (),
        max_leaf_count: int = 2**PLAN_DEPTH,
    ) -> Plan:
        """Sample a plan of up to `max_leaf_count` leaves, constrained to be a valid tree."""
        symbols: list[Label] = []
        while get_next_depth(symbols) is not None:
            # Each relation adds one leaf.
            leaf_count = 1 + sum(symbol != EMPTY for symbol in symbols)
            if leaf_count >= max_leaf_count:
                symbols.append(EMPTY)
                continue
            probabilities = self([(planner_input, symbols)])[0, -1].exp().tolist()
            probabilities = [
                probability * (symbol not in excluded_labels)
                for symbol, probability in zip(SYMBOLS, probabilities, strict=True)
            ]
            symbols += random.choices(SYMBOLS, probabilities)
        return Plan(tuple(symbols))

    def _encode_prompt(self, planner_input: PlannerInput) -> list[int]:
        token_to_id = self._token_to_id
        symbol_ids = [token_to_id[symbol] for symbol in planner_input.previous_symbols]
        word_ids = [
            token_to_id.get(word.lower(), token_to_id["<Word>" if word[0].isupper() else "<word>"])
            for word in get_context_words(planner_input.text)
        ]
        return [
            *[token_to_id["<PAD>"]] * (MAX_PLAN_LENGTH - len(symbol_ids)),
            *symbol_ids,
            *[token_to_id["<PAD>"]] * (CONTEXT_WORD_COUNT - len(word_ids)),
            *word_ids,
            token_to_id["<SEP>"],
        ]


@weights.cache_singleton
def load_pretrained_planner() -> Planner:
    return Planner.load()
