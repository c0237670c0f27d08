"""Each language's default models, which `C2T_<CODE>_LM` and `C2T_<CODE>_MLM` override."""

from typing import NamedTuple

from c2t import languages


class DefaultModels(NamedTuple):
    order: int
    """The language's sort key in the default value of C2T_LANGUAGES."""
    judge: str
    """Name of the model that computes perplexity in `c2t eval`."""
    pairs: dict[str, list[str]]
    """The causal and masked model names for each value of C2T_MODELS."""


_MODELS_BY_LANGUAGE = {
    code: DefaultModels(**languages.load_toml(code, "models.toml")) for code in languages.CODES
}
DEFAULT_MODELS = dict(sorted(_MODELS_BY_LANGUAGE.items(), key=lambda item: item[1].order))
