"""An immutable sequence of token ids, with the text that it represents."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TokenSequence:
    """An input for the causal LM, and the corresponding user-visible text.

    `text` is stored, never decoded from `token_ids`, so user input is preserved even where the
    tokenizer cannot encode it.
    """

    token_ids: tuple[int, ...]
    text: str
    requires_word_boundary: bool = True
    """Whether the last word is user input, which the next token must not continue."""
    pinned_prefix_length: int = 0
    """Number of leading tokens that form the chat prompt and are never truncated."""

    def __len__(self) -> int:
        return len(self.token_ids)

    def concat(
        self, token_ids: tuple[int, ...], text: str, *, requires_word_boundary: bool = False
    ) -> "TokenSequence":
        """Return a copy with `token_ids` and `text` appended."""
        text = self.text + text if self.text else text.lstrip()
        return TokenSequence(
            self.token_ids + token_ids, text, requires_word_boundary, self.pinned_prefix_length
        )
