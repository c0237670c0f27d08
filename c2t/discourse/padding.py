"""Right-pads variable-length sequences into one tensor."""

from collections.abc import Sequence

import torch
from torch import Tensor

IGNORE_INDEX = -100  # the default `ignore_index` of `cross_entropy`


def pad_sequences(sequences: Sequence[Sequence[int]], pad_value: int = 0) -> Tensor:
    max_length = max(map(len, sequences))
    return torch.tensor(
        [[*sequence, *[pad_value] * (max_length - len(sequence))] for sequence in sequences]
    )
