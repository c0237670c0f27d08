"""A uniform interface to the token texts of any tokenizer family."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from transformers import AutoTokenizer

from c2t.models.tokenization.chat_template import ChatTemplate

# Matched by text, because ruGPT-3's config and tokenizer files declare wrong or no special tokens.
_SPECIAL_TOKEN_PATTERN = re.compile(
    r"</?(?:s|pad|unk|mask)>|<\|.*\|>|\[(?:PAD|UNK|CLS|SEP|MASK|unused\d+)\]"
)
_ANCHOR_TEXT = "a"


class Vocabulary:
    """Wraps a tokenizer. `size` is the logits dimension, which may differ from its token count."""

    def __init__(self, tokenizer: Any, size: int) -> None:
        self.size = size
        # Remove the added tokens, so that <s> or <think> in user input is tokenized as plain text.
        tokenizer_json = json.loads(tokenizer.backend_tokenizer.to_str())
        self._backend = Tokenizer.from_str(json.dumps(tokenizer_json | {"added_tokens": []}))
        self._backend.no_truncation()
        self._backend.no_padding()
        id_by_token = {
            token: token_id for token, token_id in tokenizer.get_vocab().items() if token_id < size
        }
        special_tokens = [token for token in id_by_token if _SPECIAL_TOKEN_PATTERN.fullmatch(token)]
        self._special_token_ids = {
            id_by_token.get(token) for token in (*special_tokens, *tokenizer.all_special_tokens)
        }
        self._anchor_token_ids = self.encode(_ANCHOR_TEXT)
        self.bos_token_id = _find_token_id(
            id_by_token, "<s>", "[CLS]", tokenizer.bos_token, tokenizer.cls_token
        )
        self.eos_token_id = _find_token_id(
            id_by_token, "</s>", "[SEP]", tokenizer.sep_token, tokenizer.eos_token
        )
        self.mask_token_id = _find_token_id(id_by_token, "<mask>", "[MASK]", tokenizer.mask_token)
        self.chat_template = (
            ChatTemplate(tokenizer, self.encode) if tokenizer.chat_template else None
        )

    @classmethod
    def load(cls, model_directory: Path, size: int) -> "Vocabulary":
        return cls(AutoTokenizer.from_pretrained(model_directory, trust_remote_code=False), size)

    def encode(self, text: str) -> list[int]:
        """Return the token ids of `text` at the start of a sequence."""
        token_ids: list[int] = self._backend.encode(text, add_special_tokens=False).ids
        return [token_id for token_id in token_ids if token_id < self.size]

    def encode_continuation(self, text: str) -> list[int]:
        """Return the token ids of `text` after other text, preserving its leading whitespace."""
        token_ids = self.encode(_ANCHOR_TEXT + text)
        return self._strip_anchor(token_ids) or self.encode(text)

    @cached_property
    def token_texts(self) -> list[str]:
        """The decoded text of each token id. Empty for special and partial UTF-8 tokens."""
        texts = self.decode_continuations([token_id] for token_id in range(self.size))
        return [
            "" if token_id in self._special_token_ids else text
            for token_id, text in enumerate(texts)
        ]

    def decode_continuations(self, sequences: Iterable[Sequence[int]]) -> list[str]:
        """Decode each of `sequences`. One with a partial UTF-8 character gives an empty string."""
        # Decode after an anchor word, because most decoders strip a leading space.
        anchor = self._backend.decode(self._anchor_token_ids)
        texts = self._backend.decode_batch(
            [[*self._anchor_token_ids, *sequence] for sequence in sequences]
        )
        return ["" if "\ufffd" in text else text[len(anchor) :] for text in texts]

    def build_token_map(self, other: "Vocabulary") -> list[int]:
        """Map each token id to the id of the token with the same text in `other`, or to -1."""
        id_by_text = {
            token_text: token_id
            for token_id, token_text in enumerate(other.token_texts)
            if token_text
        }
        token_map = [id_by_text.get(token_text, -1) for token_text in self.token_texts]
        if other.encode("A ,") == other.encode("a ,") or other.encode("a,") == other.encode("a ,"):
            # WordPiece drops spaces around punctuation, and an uncased model lowercases text.
            for token_id, token_text in enumerate(self.token_texts):
                if token_text and token_map[token_id] < 0:
                    token_ids = other._strip_anchor(other.encode(_ANCHOR_TEXT + token_text))
                    token_map[token_id] = (
                        token_ids[0]
                        if len(token_ids) == 1 and other.token_texts[token_ids[0]]
                        else -1
                    )
        return token_map

    def _strip_anchor(self, token_ids: list[int]) -> list[int]:
        """Return `token_ids` without the anchor prefix, or [] if the anchor was merged."""
        return (
            token_ids[len(self._anchor_token_ids) :]
            if token_ids[: len(self._anchor_token_ids)] == self._anchor_token_ids
            else []
        )


def _find_token_id(id_by_token: dict[str, int], *tokens: str | None) -> int | None:
    return next((id_by_token[token] for token in tokens if token in id_by_token), None)
