"""Tests for the incorrect metadata in the ruGPT-3 and ruRoBERTa checkpoints.

Tiny models reproduce each inconsistency. The real tokenizers are also tested if available.
"""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM

from c2t.models.masked_lm import FillMaskInput
from c2t.models.tokenization.vocabulary import Vocabulary
from tests import tiny_models
from tests.c2t.conftest import create_writer


def save_legacy_checkpoint(directory):
    """Save the 2020 format: vocab.json, merges.txt, pytorch_model.bin, and a word as the EOS id."""
    size = tiny_models.save_tokenizer(directory)
    tiny_models.save_causal_lm(directory, bos_token_id=size - 1, eos_token_id=size - 1)
    bpe = json.loads((directory / "tokenizer.json").read_text())["model"]
    (directory / "vocab.json").write_text(json.dumps(bpe["vocab"]))
    (directory / "merges.txt").write_text(
        "#version: 0.2\n" + "\n".join(map(" ".join, bpe["merges"]))
    )
    names = dict.fromkeys(("bos_token", "eos_token", "unk_token"), "<|endoftext|>")
    (directory / "special_tokens_map.json").write_text(json.dumps(names))
    torch.save(load_file(directory / "model.safetensors"), directory / "pytorch_model.bin")
    for name in ("tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        (directory / name).unlink()
    return directory


def save_padded_vocabulary_checkpoint(directory):
    """Save the 2023 format, in which the logits dimension exceeds the tokenizer's size."""
    size = tiny_models.save_tokenizer(directory)
    return tiny_models.save_causal_lm(
        directory, vocab_size=size + 7, bos_token_id=1, eos_token_id=2
    )


def save_model_with_real_tokenizer(source, directory, auto_class):
    shutil.copytree(source, directory, copy_function=shutil.copyfile)
    directory.chmod(0o755)
    config = json.loads((directory / "config.json").read_text())
    copied_keys = (
        "vocab_size",
        "bos_token_id",
        "eos_token_id",
        "pad_token_id",
        "max_position_embeddings",
    )
    config_overrides = {key: config[key] for key in copied_keys if key in config}
    return tiny_models.save_model(directory, auto_class, config["model_type"], **config_overrides)


@pytest.fixture(scope="module", params=["old", "new", "rugpt3-large", "rugpt3-small"])
def writer(request, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param)
    if request.param in ("old", "new"):
        lm = (
            save_legacy_checkpoint if request.param == "old" else save_padded_vocabulary_checkpoint
        )(root / "lm")
        mlm = tiny_models.save_masked_lm(root / "mlm", pad_token_id=1, max_position_embeddings=514)
    else:
        models = request.getfixturevalue("reference_data_directory") / "models"
        lm = save_model_with_real_tokenizer(
            models / request.param, root / "lm", AutoModelForCausalLM
        )
        mlm = save_model_with_real_tokenizer(
            models / "ruroberta-large", root / "mlm", AutoModelForMaskedLM
        )
    return create_writer(lm, mlm, whole_text=True)


def test_special_tokens_are_matched_by_text_and_suppressed(writer):
    pair = writer.load("ru")
    assert (
        pair.vocabulary.bos_token_id,
        pair.masked_lm.vocabulary.eos_token_id,
        pair.masked_lm.vocabulary.mask_token_id,
    ) == (
        1,
        2,
        4,
    )
    assert pair.full_vocabulary.token_mask[0, :5].isinf().all()


def test_legacy_eos_id_is_treated_as_regular_token(writer):
    vocabulary = writer.load("ru").vocabulary
    last_token_id = max(
        token_id for token_id, token_text in enumerate(vocabulary.token_texts) if token_text
    )
    assert vocabulary.size - last_token_id in (1, 8)
    assert writer.load("ru").full_vocabulary.token_mask[0, last_token_id + 1 :].isinf().all()


@pytest.mark.parametrize("raw_text", ["<s>", "</s>", "<mask>", "<|endoftext|>"])
def test_special_token_in_user_input_is_encoded_as_text(writer, raw_text):
    pair = writer.load("ru")
    for vocabulary in (pair.vocabulary, pair.masked_lm.vocabulary):
        assert (
            "".join(vocabulary.token_texts[token_id] for token_id in vocabulary.encode(raw_text))
            == raw_text
        )


def test_mask_token_preserves_adjacent_space(writer):
    masked_lm = writer.load("ru").masked_lm
    row, mask_index = masked_lm.encode(FillMaskInput("Кот вышел", 1, " игра"))
    encode = masked_lm.vocabulary.encode
    assert row == [1, *encode("Кот вышел"), 4, *encode(" игра"), 2] and row[mask_index] == 4


@torch.inference_mode()
def test_padding_does_not_change_masked_lm_logits(writer):
    masked_lm = writer.load("ru").masked_lm
    short_input, long_input = (
        FillMaskInput("Кот", 1, " игра"),
        FillMaskInput("Кот вышел во двор. " * 400, 1, " снег"),
    )
    assert len(masked_lm.encode(long_input)[0]) <= 512
    torch.testing.assert_close(
        masked_lm.forward([short_input, long_input])[:1], masked_lm.forward([short_input])
    )


def test_token_map_matches_by_text_not_by_id(writer):
    pair = writer.load("ru")
    lm_token_texts, mlm_token_texts = (
        pair.vocabulary.token_texts,
        pair.masked_lm.vocabulary.token_texts,
    )
    token_id_pairs = [
        (token_id, mlm_token_id)
        for token_id, mlm_token_id in enumerate(pair.lm_to_mlm_token_map.tolist())
        if mlm_token_id >= 0
    ]
    assert token_id_pairs and all(
        lm_token_texts[token_id] == mlm_token_texts[mlm_token_id]
        for token_id, mlm_token_id in token_id_pairs
    )


@pytest.mark.parametrize("method", ["classic", "smooth"])
def test_output_has_no_special_token_partial_utf8_or_html(writer, method):
    story = writer.write("| игра актеров; 🐈", method=method, top_k=100, max_tokens=30, seed=0)
    assert not any(substring in story.text for substring in ("\ufffd", "<", "&", "nbsp", "\n"))


def test_partial_utf8_and_markup_tokens_are_suppressed(writer):
    pair = writer.load("ru")
    for text in ("🐈", ";&#"):
        assert pair.full_vocabulary.token_mask[0, pair.vocabulary.encode(text)].isinf().any()


def test_real_tokenizers_match_paper_figure_4(reference_data_directory):
    gpt = Vocabulary.load(reference_data_directory / "models/rugpt3-large", 50257)
    roberta = Vocabulary.load(reference_data_directory / "models/ruroberta-large", 50265)
    figure_4 = "В этом году конкурс в вузы на ИТ-направления сильно вырос."
    tokenizations = [
        "|".join(v.token_texts[t].strip() for t in v.encode(figure_4)) for v in (gpt, roberta)
    ]
    assert tokenizations == [
        "В|этом|году|конкурс|в|ву|зы|на|ИТ|-|на|прав|ления|сильно|вырос|.",
        "В|этом|году|конкурс|в|в|узы|на|И|Т|-|направ|ления|сильно|вырос|.",
    ]
    assert (gpt.encode("игра"), gpt.encode_continuation(" игра")) == ([4404], [2117])
    assert gpt.token_texts[50256] == " бродить"
    # The vocabularies share 35,209 tokens. Special and partial UTF-8 tokens are not mapped.
    assert (
        35_209 - 5 - 162
        <= sum(mlm_token_id >= 0 for mlm_token_id in gpt.build_token_map(roberta))
        <= 35_209 - 5
    )
