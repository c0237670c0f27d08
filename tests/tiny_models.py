"""Tiny random-weight models with locally trained tokenizers, so most tests need no download."""

import json
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from c2t.models import calibration_data

SPECIAL_TOKENS = ["<pad>", "<s>", "</s>", "<unk>", "<mask>"]
CORPUS = [
    *(
        text
        for texts in (calibration_data.CALIBRATION_TEXTS, calibration_data.VALIDATION_TEXTS)
        for code in texts
        for text in texts[code]
    ),
    "Кот вышел во двор. Там старый забор, первый снег и игра актеров.",
    "The cat went out. It saw an old fence and the first snow.",
    "nbsp nbsp quot quot ;&# ;&# игра игра",
] * 2


def _build_byte_level_tokenizer(vocab_size):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=vocab_size,
        special_tokens=SPECIAL_TOKENS,
        initial_alphabet=alphabet,
        show_progress=False,
    )
    return tokenizer, trainer


def _build_sentencepiece_tokenizer(vocab_size):
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()]
    )
    tokenizer.decoder = decoders.Metaspace()
    return tokenizer, trainers.BpeTrainer(
        vocab_size=vocab_size, special_tokens=SPECIAL_TOKENS, show_progress=False
    )


def _build_wordpiece_tokenizer(vocab_size):
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True, strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    special_tokens = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
    return tokenizer, trainers.WordPieceTrainer(
        vocab_size=vocab_size, special_tokens=special_tokens, show_progress=False
    )


TOKENIZER_BUILDERS = {
    "byte-level": _build_byte_level_tokenizer,
    "sentencepiece": _build_sentencepiece_tokenizer,
    "wordpiece": _build_wordpiece_tokenizer,
}


def save_tokenizer(directory, family="byte-level", vocab_size=1200):
    """Train a tokenizer of `family`, save it to `directory` and return its vocabulary size."""
    tokenizer, trainer = TOKENIZER_BUILDERS[family](vocab_size)
    tokenizer.train_from_iterator(CORPUS, trainer)
    directory.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(directory / "tokenizer.json"))
    config = {"tokenizer_class": "PreTrainedTokenizerFast"}
    (directory / "tokenizer_config.json").write_text(json.dumps(config))
    return tokenizer.get_vocab_size()


def save_model(directory, auto_class, model_type, **config):
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    model = auto_class.from_config(transformers.AutoConfig.for_model(model_type, **sizes | config))
    model.save_pretrained(directory)
    return directory


def save_causal_lm(directory, family="byte-level", model_type="gpt2", **config):
    config = {
        "vocab_size": save_tokenizer(directory, family),
        "max_position_embeddings": 256,
    } | config
    return save_model(directory, transformers.AutoModelForCausalLM, model_type, **config)


def save_masked_lm(directory, family="byte-level", model_type="roberta", **config):
    defaults = {
        "vocab_size": save_tokenizer(directory, family, vocab_size=1000),
        "max_position_embeddings": 130,
        "intermediate_size": 64,
    }
    return save_model(directory, transformers.AutoModelForMaskedLM, model_type, **defaults | config)


def build_model_pair(directory: Path) -> dict[str, str]:
    """Save one model pair to `directory`; return the `C2T_` variables for both languages."""
    lm, mlm = str(save_causal_lm(directory / "lm")), str(save_masked_lm(directory / "mlm"))
    return {
        "C2T_RU_LM": lm,
        "C2T_RU_MLM": mlm,
        "C2T_EN_LM": lm,
        "C2T_EN_MLM": mlm,
        "C2T_DEVICE": "cpu",
        "C2T_PRECISION": "float32",
    }
