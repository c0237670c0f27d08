"""The parser's trainable heads: unit segmentation, span splitting and relation labeling."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, dropout, gelu, pad

from c2t.discourse.parsing.encoder import EncodedText
from c2t.discourse.trees.tree import LABELS, Span
from c2t.languages.text import has_sentence_end

PROJECTION_SIZE, HIDDEN_SIZE, DROPOUT = 192, 128, 0.25
# Bucket boundaries for unit counts and sentence counts.
_COUNT_BUCKETS = torch.tensor([0, 1, 2, 3, 4, 6, 9, 15, 30])


@dataclass(frozen=True)
class UnitFeatures:
    """Per-boundary features of a text, from which any span's features are computed in O(1).

    Row i is the boundary before unit i. Prefix sums cover all units before that boundary.
    """

    boundaries: Tensor  # [units + 1, 3, 2 * HIDDEN_SIZE]: as a span's start, split and end
    prefix_sums: Tensor  # [units + 1, 2, 2 * HIDDEN_SIZE]: as the left and right child
    embedding_sums: Tensor  # [units + 1, features]: prefix sums of the encoder's embeddings
    sentence_counts: Tensor  # [units + 1]


class Heads(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, input_size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(input_size))
        self.register_buffer("spread", torch.ones(input_size))
        self.project = nn.Linear(input_size, PROJECTION_SIZE)
        self.drop = nn.Dropout(DROPOUT)

        self.segmenter = nn.Sequential(
            nn.Conv1d(PROJECTION_SIZE, 96, 4, padding=2),
            nn.GELU(),
            nn.Conv1d(96, 64, 4, padding=1),
            nn.GELU(),
            nn.Conv1d(64, 1, 1),
        )
        self.attention = nn.Linear(PROJECTION_SIZE, 1)
        self.unit = nn.Linear(4 * PROJECTION_SIZE, 2 * HIDDEN_SIZE)
        self.context = nn.LSTM(2 * HIDDEN_SIZE, HIDDEN_SIZE, bidirectional=True)
        self.fence = nn.Linear(4 * HIDDEN_SIZE, 3 * 2 * HIDDEN_SIZE)
        self.halves = nn.Linear(2 * HIDDEN_SIZE, 2 * 2 * HIDDEN_SIZE)
        self.sizes = nn.EmbeddingBag(7 * (len(_COUNT_BUCKETS) + 1), 2 * HIDDEN_SIZE)
        self.cohesion = nn.Linear(2, 2 * HIDDEN_SIZE)
        self.split = nn.Sequential(nn.Linear(HIDDEN_SIZE, 64), nn.GELU(), nn.Linear(64, 1))
        self.label = nn.Linear(HIDDEN_SIZE, len(LABELS))

    def standardize_vectors(self, vectors: Tensor) -> Tensor:
        return (vectors - self.mean) / self.spread

    def project_tokens(self, vectors: Tensor) -> Tensor:
        """Project standardized `vectors` [tokens, input_size] to [tokens, PROJECTION_SIZE]."""
        # One dropout mask per text: a mask per element would cost more than the forward pass.
        weight = self.project.weight * self.drop(torch.ones_like(self.mean))
        return dropout(vectors @ weight.T + self.project.bias, DROPOUT, self.training)

    def compute_boundary_logits(self, token_states: Tensor) -> Tensor:
        """Return, for each token, the logit that it starts a unit."""
        logits: Tensor = self.segmenter(gelu(token_states).T)[0]
        return logits

    def encode_units(
        self, encoded: EncodedText, token_states: Tensor, starts: Sequence[int]
    ) -> UnitFeatures:
        first_indices = torch.tensor(encoded.get_token_indices(starts))
        last_indices = (
            torch.cat([first_indices[1:], torch.tensor([len(token_states)])])
            .sub(1)
            .maximum(first_indices)
        )
        unit_indices = torch.bucketize(
            torch.arange(len(token_states)), first_indices[1:], right=True
        )

        def sum_by_unit(values: Tensor) -> Tensor:
            return values.new_zeros(len(first_indices), values.shape[1]).index_add(
                0, unit_indices, values
            )

        lengths = (last_indices - first_indices + 1)[:, None]
        weights = self.attention(token_states).clamp(-8, 8).exp()
        attended = sum_by_unit(weights * token_states) / sum_by_unit(weights).clamp_min(1e-6)
        parts = [
            token_states[first_indices],
            token_states[last_indices],
            sum_by_unit(token_states) / lengths,
            attended,
        ]
        unit_embeddings = self.drop(gelu(self.unit(torch.cat(parts, dim=1))))
        states = self.drop(unit_embeddings + self.context(unit_embeddings)[0])

        padded_states = pad(states, (0, 0, 1, 1))
        unit_ranges = pairwise((*starts, len(encoded.text)))
        is_sentence_end = [has_sentence_end(encoded.text[start:end]) for start, end in unit_ranges]
        return UnitFeatures(
            boundaries=self.fence(
                torch.cat([padded_states[:-1], padded_states[1:]], dim=1)
            ).unflatten(1, (3, -1)),
            prefix_sums=_compute_prefix_sums(self.halves(states)).unflatten(1, (2, -1)),
            embedding_sums=_compute_prefix_sums(
                self.standardize_vectors(sum_by_unit(encoded.vectors) / lengths)[:, ::4]
            ),
            sentence_counts=_compute_prefix_sums(torch.tensor(is_sentence_end)),
        )

    def compute_split_logits(self, units: UnitFeatures, spans: Sequence[Span]) -> Tensor:
        """Return [spans, units + 1] logits of each split point; -inf outside the span."""
        start, end = torch.tensor(spans).T
        boundary = torch.arange(len(units.boundaries))
        row, split = ((start[:, None] < boundary) & (boundary < end[:, None])).nonzero(
            as_tuple=True
        )
        hidden = self._compute_split_features(
            units, start[row], split, end[row], slice(HIDDEN_SIZE)
        )
        logits = hidden.new_full((len(spans), len(boundary)), -torch.inf)
        return logits.index_put((row, split), self.split(hidden)[:, 0])

    def compute_label_logits(
        self, units: UnitFeatures, splits: Sequence[tuple[int, int, int]]
    ) -> Tensor:
        start, split, end = torch.tensor(splits).T
        logits: Tensor = self.label(
            self.drop(
                self._compute_split_features(units, start, split, end, slice(HIDDEN_SIZE, None))
            )
        )
        return logits

    def _compute_split_features(
        self, units: UnitFeatures, start: Tensor, split: Tensor, end: Tensor, feature_slice: slice
    ) -> Tensor:
        """Return features of the spans [start, end) divided at `split`.

        `feature_slice` selects the hidden dimensions of either the split head or the label head.
        """
        boundaries, prefix_sums, embedding_sums, sentence_counts = (
            units.boundaries[..., feature_slice],
            units.prefix_sums[..., feature_slice],
            units.embedding_sums,
            units.sentence_counts,
        )
        counts = [
            split - start,
            end - split,
            sentence_counts[split - 1] - sentence_counts[start],
            sentence_counts[end - 1] - sentence_counts[split],
        ]
        counts += [
            sentence_counts[boundary]
            - sentence_counts[(boundary - 1).clamp_min(0)]
            + (boundary == 0)
            for boundary in (start, split, end)
        ]
        buckets = torch.bucketize(torch.stack(counts, dim=1), _COUNT_BUCKETS)
        sizes = self.sizes(buckets + torch.arange(len(counts)) * (len(_COUNT_BUCKETS) + 1))

        def compute_similarity(first: Tensor, last: Tensor) -> Tensor:
            return cosine_similarity(
                embedding_sums[split] - embedding_sums[first],
                embedding_sums[last] - embedding_sums[split],
            )

        local_similarity = compute_similarity((split - 3).maximum(start), (split + 3).minimum(end))
        cohesion = self.cohesion(
            3 * torch.stack([compute_similarity(start, end), local_similarity], dim=1)
        )
        return gelu(
            boundaries[:, 0][start]
            + boundaries[:, 1][split]
            + boundaries[:, 2][end]
            + (prefix_sums[:, 0][split] - prefix_sums[:, 0][start]) / (split - start)[:, None]
            + (prefix_sums[:, 1][end] - prefix_sums[:, 1][split]) / (end - split)[:, None]
            + (sizes + cohesion)[:, feature_slice]
        )


def _compute_prefix_sums(values: Tensor) -> Tensor:
    prefix_sums = values.cumsum(0)
    return torch.cat([torch.zeros_like(prefix_sums[:1]), prefix_sums])
