"""Incremental tokenization and detokenization at the end of a `TokenSequence`."""

from c2t.decoding.token_sequence import TokenSequence
from c2t.languages.text import strip_stress
from c2t.models.tokenization.token_mask import find_partial_utf8_tokens
from c2t.models.tokenization.vocabulary import Vocabulary


class IncrementalTokenizer:
    """Appends tokens and phrases to a sequence, including letters split across two tokens."""

    def __init__(self, vocabulary: Vocabulary, language_code: str) -> None:
        self._vocabulary = vocabulary
        self._partial_utf8_tokens = find_partial_utf8_tokens(vocabulary, language_code)

    def encode_phrase(self, phrase: str, prefix: TokenSequence) -> tuple[tuple[int, ...], str]:
        """Return the token ids and text of `phrase` after `prefix`.

        The text may get a leading space, which changes the tokenization.
        """
        text = " " + phrase if prefix.text[-1:].strip() else phrase
        encode = self._vocabulary.encode_continuation if prefix.text else self._vocabulary.encode
        # A tokenizer may drop characters that it cannot encode, and the result must not be empty.
        return tuple(encode(strip_stress(text)) or encode("-")), text

    def get_token_text(self, sequence: TokenSequence, token_id: int) -> str | None:
        """Return the text that `token_id` adds to `sequence`, or None if it is invalid UTF-8 there.

        The first token of a split letter adds "", and the second adds the complete letter.
        """
        if text_by_next_token := self._partial_utf8_tokens.get(sequence.token_ids[-1]):
            return text_by_next_token.get(token_id)
        if token_id in self._partial_utf8_tokens:
            return ""
        return self._vocabulary.token_texts[token_id] or None

    def get_required_next_token_ids(self, sequence: TokenSequence) -> tuple[int, ...]:
        """Return the only valid next tokens if `sequence` ends in a partial letter, else ()."""
        return tuple(self._partial_utf8_tokens.get(sequence.token_ids[-1], ()))

    def append_token(self, sequence: TokenSequence, token_id: int) -> TokenSequence:
        token_text = self.get_token_text(sequence, token_id) or ""
        # `requires_word_boundary` stays set until a space: a comma and a digit after "10" would
        # change the number.
        requires_word_boundary = (
            sequence.requires_word_boundary
            and " " not in token_text
            and token_id not in self._partial_utf8_tokens
        )
        return sequence.concat(
            (token_id,), token_text, requires_word_boundary=requires_word_boundary
        )

    def append_phrase(self, sequence: TokenSequence, phrase: str) -> TokenSequence:
        return sequence.concat(*self.encode_phrase(phrase, sequence), requires_word_boundary=True)
