"""The adapter's prompt format for a plan with some of its leaves generated.

The leaves are rotated so that the target leaf is last, directly after its left context:

    <start> plan  following leaves  <SEP>  context  preceding leaves  <relation>

Each leaf follows the marker of the relation at its left boundary, and is <MASK> until it is
generated. The model ends a leaf by generating the next relation's marker.
"""

from collections.abc import Mapping, Sequence

from c2t.discourse.planning.plan import SYMBOLS, Plan

# Byte tokens that never occur in text. Reusing them as markers avoids resizing the vocabulary.
_UNUSED_TOKEN_IDS = (*range(177, 197), *range(202, 220))
MARKER_TOKEN_IDS = _UNUSED_TOKEN_IDS[: len(SYMBOLS) + 2]
MARKER_BY_LABEL = dict(zip(SYMBOLS, MARKER_TOKEN_IDS, strict=False))
MASK_TOKEN_ID, SEP_TOKEN_ID = MARKER_TOKEN_IDS[-2:]
BOS_TOKEN_ID = 50256  # GPT-2's <|endoftext|> token.


def encode_prompt(
    plan: Plan,
    context_token_ids: Sequence[int],
    token_ids_by_leaf: Mapping[int, Sequence[int]],
    leaf_index: int,
) -> list[int]:
    """Return the prompt token ids for generating the leaf at `leaf_index`."""

    def encode_leaves(indices: range) -> list[int]:
        return [
            token_id
            for index in indices
            for token_id in (
                MARKER_BY_LABEL[plan.get_label_before(index)],
                *token_ids_by_leaf.get(index, [MASK_TOKEN_ID]),
            )
        ]

    return [
        BOS_TOKEN_ID,
        *(MARKER_BY_LABEL[symbol] for symbol in plan.symbols),
        *encode_leaves(range(leaf_index + 1, len(plan))),
        SEP_TOKEN_ID,
        *context_token_ids,
        *encode_leaves(range(leaf_index)),
        MARKER_BY_LABEL[plan.get_label_before(leaf_index)],
    ]
