"""The immutable inputs of one generation request."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from c2t.languages import Language
from c2t.options import Options
from c2t.parsing.storyline import Storyline

if TYPE_CHECKING:
    from c2t.models.tokenization.vocabulary import Vocabulary

_CPU_CANDIDATE_COUNT, _GPU_CANDIDATE_COUNT = 4, 8


@dataclass(frozen=True)
class RequestConfig:
    """The inputs that do not depend on the model."""

    storyline: Storyline
    options: Options
    language: Language


@dataclass(frozen=True)
class DecodingConfig(RequestConfig):
    """The request, and the properties of the causal LM that serves it."""

    vocabulary: "Vocabulary"
    has_adapter: bool = False
    """Whether the discourse adapter is merged into the causal LM."""
    max_context_length: int = 512
    """Size of the causal LM's context window, in tokens."""
    is_on_gpu: bool = False

    @property
    def candidate_count(self) -> int:
        """The option `best_of`, with `auto` resolved for the device."""
        default_count = _GPU_CANDIDATE_COUNT if self.is_on_gpu else _CPU_CANDIDATE_COUNT
        return self.options.best_of or default_count
