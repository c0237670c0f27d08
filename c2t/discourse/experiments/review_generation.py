"""The paper's experiment: GPT-2, fine-tuned on movie reviews, continues real reviews' prefixes."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial

import torch
from transformers import DynamicCache, GPT2LMHeadModel

from c2t.discourse.planning.adapter import Adapter, load_gpt2
from c2t.discourse.training.loop import iterate_batches, train_model

log = logging.getLogger(__name__)

PROMPT_TOKENS, MAX_TOKENS, TOP_K = 10, 96, 50


def generate_continuations(
    model_name: str, training_texts: Sequence[str], real_texts: Sequence[str]
) -> Iterator[str]:
    """Yield a continuation of each real text's first tokens, lowercased as in the paper."""
    model, tokenizer = load_gpt2(model_name)

    def encode_text(text: str) -> list[int]:
        token_ids: list[int] = tokenizer(" ".join(text.lower().split()), verbose=False)["input_ids"]
        return token_ids

    adapter = Adapter(model)
    examples = [(encode_text(text)[:MAX_TOKENS], 1) for text in training_texts]
    train_model(
        adapter,
        examples,
        partial(adapter.compute_loss, model),
        epochs=1,
        batch_size=4,
        learning_rate=2e-3,
    )
    adapter.merge_into(model)

    for batch_number, texts in enumerate(iterate_batches(real_texts, 64), 1):
        # A text shorter than `PROMPT_TOKENS` is padded by repetition.
        input_ids = torch.tensor(
            [(encode_text(text) * PROMPT_TOKENS)[:PROMPT_TOKENS] for text in texts]
        )
        for generated_text in tokenizer.batch_decode(
            _sample_top_k(model, input_ids, tokenizer.all_special_ids)
        ):
            yield generated_text.rpartition(" ")[0]  # the last word may be truncated
        log.info("wrote %d of %d twins", min(batch_number * 64, len(real_texts)), len(real_texts))


@torch.no_grad()
def _sample_top_k(
    model: GPT2LMHeadModel, input_ids: torch.Tensor, suppressed_token_ids: list[int]
) -> torch.Tensor:
    """Extend `input_ids` to `MAX_TOKENS` by top-k sampling.

    `generate` would sample over the full vocabulary, which is slow on a CPU.
    """
    cache, new_token_ids = DynamicCache(), input_ids
    while input_ids.shape[1] < MAX_TOKENS:
        logits = model(new_token_ids, cache, use_cache=True, logits_to_keep=1).logits[:, -1]
        logits[:, suppressed_token_ids] = -torch.inf
        top_logits, top_token_ids = logits.topk(TOP_K)
        new_token_ids = top_token_ids.gather(1, top_logits.softmax(-1).multinomial(1))
        input_ids = torch.cat([input_ids, new_token_ids], dim=1)
    return input_ids
