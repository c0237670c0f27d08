"""The training loop shared by all discourse models."""

import copy
import logging
import math
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor, nn

log = logging.getLogger(__name__)


def iterate_batches[Example](
    examples: Sequence[Example], batch_size: int
) -> Iterator[list[Example]]:
    for start in range(0, len(examples), batch_size):
        yield list(examples[start : start + batch_size])


def train_model[Example](
    model: nn.Module,
    examples: Sequence[Example],
    compute_loss: Callable[[list[Example]], Tensor],
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    weight_decay: float = 0.01,
    compute_dev_score: Callable[[], float] | None = None,
    log_level: int = logging.INFO,
) -> None:
    """Train `model` with AdamW, warm-up and linear decay.

    If `compute_dev_score` is given, restores the weights of the epoch with the highest score.
    """
    step_count = epochs * math.ceil(len(examples) / batch_size)
    optimizer = torch.optim.AdamW(
        model.parameters(), lr=learning_rate, weight_decay=weight_decay, fused=True
    )
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.05 * step_count + 1), 1 - step / step_count)
    )
    best_checkpoint: tuple[float, dict[str, Tensor]] | None = None
    for epoch in range(1, epochs + 1):
        model.train()
        losses = []
        for batch_indices in iterate_batches(torch.randperm(len(examples)).tolist(), batch_size):
            loss = compute_loss([examples[index] for index in batch_indices])
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            scheduler.step()
            losses.append(loss.item())
            if len(losses) % 100 == 0:
                log.log(
                    log_level,
                    "step %d of %d: loss %.3f",
                    scheduler.last_epoch,
                    step_count,
                    sum(losses[-100:]) / 100,
                )
        model.eval()
        message = f"epoch {epoch} of {epochs}: loss {sum(losses) / len(losses):.3f}"
        if compute_dev_score is not None:
            with torch.no_grad():
                score = compute_dev_score()
            message += f", dev {score:.3f}"
            if best_checkpoint is None or score > best_checkpoint[0]:
                best_checkpoint = score, copy.deepcopy(model.state_dict())
        log.log(log_level, message)
    if best_checkpoint is not None:
        model.load_state_dict(best_checkpoint[1])
