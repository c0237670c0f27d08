import pytest
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from c2t.discourse.planning.adapter import Adapter
from c2t.discourse.training.loop import train_model


def test_merged_model_loss_matches_trained_adapter_loss(tmp_path):
    torch.manual_seed(0)
    config = GPT2Config(
        vocab_size=40, n_embd=16, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0
    )
    model = GPT2LMHeadModel(config).eval().requires_grad_(False)
    token_ids = [1, 30, 2, 3, 31, 4, 30]
    adapter, examples = Adapter(model, [30, 31]), [(token_ids, 1)]
    initial_loss = adapter.compute_loss(model, examples).item()
    train_model(
        adapter,
        examples,
        lambda batch: adapter.compute_loss(model, batch),
        epochs=20,
        batch_size=1,
        learning_rate=0.02,
    )
    trained_loss = adapter.compute_loss(model, examples).item()
    adapter.save(tmp_path / "adapter.safetensors", "tiny")

    Adapter.load(tmp_path / "adapter.safetensors", model).merge_into(model)
    merged_loss = model(torch.tensor([token_ids]), labels=torch.tensor([token_ids])).loss.item()
    assert merged_loss == pytest.approx(trained_loss, abs=0.01)
    assert trained_loss < initial_loss - 0.3
