"""The mutable state of one generation request, which is the argument of every decoding method."""

from random import Random

from c2t.decoding.config import DecodingConfig
from c2t.decoding.level_control import LevelControl
from c2t.decoding.prompt import PromptBuilder
from c2t.decoding.token_sequence import TokenSequence
from c2t.decoding.tokenizer import IncrementalTokenizer
from c2t.safety import OutputFilter


class GenerationState:
    """The output so far, with the request's config, tokenizer, prompt builder and output filter."""

    def __init__(self, config: DecodingConfig, random: Random) -> None:
        self.config = config
        self.random = random
        self.tokenizer = IncrementalTokenizer(config.vocabulary, config.language.code)
        self.prompt_builder = PromptBuilder(config)
        # Without a system prompt that names the audience, a model drifts toward violent content.
        self.output_filter = OutputFilter(
            config.language, config.storyline, config.options.style, strict=not self.has_chat_prompt
        )
        self.level_control = LevelControl(config)
        self.sequence = self.prompt
        """The committed output. Other threads stream it as soon as it is assigned."""
        self.placed_phrases: dict[int, bool] = {}
        """Maps the index of each placed phrase to whether it was forced, in text order."""
        self.title = ""

    @property
    def prompt(self) -> TokenSequence:
        return self.prompt_builder.prompt

    @property
    def has_chat_prompt(self) -> bool:
        return self.prompt.pinned_prefix_length > 0

    @property
    def text(self) -> str:
        """The user's prompt and the committed output, without `storyline.past`."""
        return self.sequence.text[self.prompt_builder.past_suffix_length :].strip()

    def get_pending_phrases(self) -> dict[int, str]:
        """Return the phrases that are not placed yet, by index."""
        phrases = enumerate(self.config.storyline.phrases)
        return {index: phrase for index, phrase in phrases if index not in self.placed_phrases}

    def count_generated_tokens(self, sequence: TokenSequence) -> int:
        """Return the number of tokens in `sequence` after the prompt, excluding control tags."""
        if self.has_chat_prompt:
            return len(
                self.config.vocabulary.encode_continuation(sequence.text[len(self.prompt.text) :])
            )
        return len(sequence) - len(self.prompt)
