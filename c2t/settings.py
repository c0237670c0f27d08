"""Operator settings, loaded from `C2T_` environment variables or a .env file."""

import io
import re
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from dotenv.parser import parse_stream
from platformdirs import user_data_path
from pydantic import (
    Field,
    SecretStr,
    ValidationError,
    create_model,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from c2t.errors import SettingsError
from c2t.languages.default_models import DEFAULT_MODELS

Precision = Literal["auto", "float32", "float16", "bfloat16", "int8", "int4"]
ModelSet = Literal["auto", "standard", "large", "paper"]
# Similarity threshold for misspelt names: low enough to match a typo, but too high to match a
# setting that only the bot or worker declares.
_TYPO_SIMILARITY_CUTOFF = 0.84

if TYPE_CHECKING:
    _LanguageCode = str
    _ModelNameSettings = BaseSettings
else:
    _LanguageCode = Literal[tuple(DEFAULT_MODELS)]
    # Each language adds two settings, such as C2T_RU_LM and C2T_RU_MLM.
    _ModelNameSettings = create_model(
        "NamedModels",
        __base__=BaseSettings,
        **{
            f"{code}_{model_role}": (str | None, None)
            for code in DEFAULT_MODELS
            for model_role in ("lm", "mlm")
        },
    )


class Settings(_ModelNameSettings):
    """The decoder's settings. The worker and the bot add their own in subclasses."""

    model_config = SettingsConfigDict(
        env_prefix="C2T_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("collocation2text"))
    languages: Annotated[tuple[_LanguageCode, ...], NoDecode] = Field(
        tuple(DEFAULT_MODELS), min_length=1
    )
    models: ModelSet = "auto"
    """`auto` resolves to `large` if a GPU has enough free memory, else to `standard`."""
    device: str = "auto"
    precision: Precision = "auto"
    batch: int | None = Field(None, ge=1, le=256)
    """Maximum batch size in requests. Defaults to 8 on a CPU and 32 on a GPU."""
    cache_tokens: int | None = Field(None, ge=1024)
    """KV cache capacity in tokens. The default fits a full batch of default-length stories."""
    whole_text: bool = False
    """Pass the full text to the masked LM, as in the paper, instead of a sliding window."""
    cuda_graphs: bool = False
    llm_base_url: str | None = None
    """Base URL of an OpenAI-compatible server. If set, `llm_model` generates the stories."""
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    llm_timeout: float = Field(60, gt=0, le=3600)
    """Maximum wait for the server's next chunk, in seconds."""
    llm_concurrency: int = Field(8, ge=1, le=64)

    @model_validator(mode="before")
    @classmethod
    def _strip_values(cls, raw_values: dict[str, Any]) -> dict[str, Any]:
        """Strip whitespace and drop empty values. A shell or Docker retains a CRLF file's CR."""
        stripped_values = {
            name: value.strip() if isinstance(value, str) else value
            for name, value in raw_values.items()
        }
        return {name: value for name, value in stripped_values.items() if value != ""}

    @field_validator("languages", mode="before")
    @classmethod
    def _split_languages(cls, value: Any) -> Any:
        if isinstance(value, str):
            return tuple(dict.fromkeys(value.lower().replace(",", " ").split()))
        return value

    @field_validator("models", "device", "precision", mode="before")
    @classmethod
    def _lowercase_value(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("device")
    @classmethod
    def _validate_device(cls, value: str) -> str:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]+)?", value):
            raise ValueError("expected auto, cpu, mps, cuda or cuda:N")
        return value

    @field_validator("llm_base_url")
    @classmethod
    def _validate_llm_base_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if not re.fullmatch(r"https?://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:[0-9]+)?(/[^\s?#]*)?", url):
            raise ValueError(
                "expected a URL such as http://localhost:11434/v1, with no password or query"
            )
        urlsplit(url).port  # noqa: B018 - raises ValueError if the port is out of range
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("llm_api_key")
    @classmethod
    def _validate_llm_api_key(cls, key: SecretStr | None) -> SecretStr | None:
        if key is not None and not re.fullmatch(r"[!-~]+", key.get_secret_value()):
            raise ValueError("expected printable ASCII characters, with no spaces")
        return key

    @model_validator(mode="after")
    def _require_llm_url_and_model(self) -> Self:
        if bool(self.llm_base_url) != bool(self.llm_model):
            raise ValueError("Set both C2T_LLM_BASE_URL and C2T_LLM_MODEL, or neither.")
        return self

    @field_validator("data_dir")
    @classmethod
    def _expand_home(cls, value: Path) -> Path:
        return value.expanduser()

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """Load the settings, ignoring `overrides` whose value is None.

        Raises `SettingsError` with a one-line message that names the invalid setting.
        """
        return cls._create_settings({}, overrides)

    def copy_with_overrides(self, **overrides: Any) -> Self:
        """Return these settings with `overrides` validated and applied, as in `load`."""
        return self._create_settings(dict(self), overrides) if overrides else self

    @classmethod
    def _create_settings(cls, values: dict[str, Any], overrides: dict[str, Any]) -> Self:
        cls._check_override_names(overrides)
        overrides = {name: value for name, value in overrides.items() if value is not None}
        try:
            if Path(".env").is_file():
                cls._check_dotenv(Path(".env").read_bytes().decode("utf-8-sig"))
            return cls(**values | overrides)
        except UnicodeError:
            raise SettingsError(".env is not UTF-8 text. Save it again as UTF-8.") from None
        except OSError as error:
            raise SettingsError(f"Cannot read .env: {error.strerror}. Check its owner.") from None
        except ValidationError as error:
            # The message omits the value, which may be a secret.
            first_error = error.errors()[0]
            name = f"C2T_{first_error['loc'][0]}: ".upper() if first_error["loc"] else ""
            raise SettingsError(name + first_error["msg"].removeprefix("Value error, ")) from None

    @classmethod
    def _check_override_names(cls, overrides: dict[str, Any]) -> None:
        """Reject unknown override names, which pydantic ignores because .env may contain others."""
        for name in overrides:
            # Names such as `_env_file` are pydantic-settings' own parameters.
            if name not in cls.model_fields and not name.startswith("_"):
                close_matches = get_close_matches(name, cls.model_fields, 1)
                hint = (
                    f"Did you mean {close_matches[0]}?"
                    if close_matches
                    else f"The settings are: {', '.join(cls.model_fields)}."
                )
                raise SettingsError(f"There is no setting {name!r}. {hint}")

    @classmethod
    def _check_dotenv(cls, text: str) -> None:
        """Raise `SettingsError` for an unparsable or misspelt `C2T_` line in `text`.

        Skipping such a line could disable the bot's allowlist. Other programs' lines are ignored.
        """
        if "\0" in text:  # UTF-16 with no byte order mark decodes without an error.
            raise UnicodeError
        names = [f"C2T_{field}".upper() for field in cls.model_fields]
        for line in parse_stream(io.StringIO(text, newline=None)):
            name = (line.key or "").upper()
            # The message omits the line, which may contain a secret.
            if line.error and (match := re.search(r"C2T_\w+", line.original.string.upper())):
                raise SettingsError(
                    f".env: cannot read the line with {match[0]}. Write it as {match[0]}=value, "
                    "and close any quotes."
                )
            # Match the prefix by its "2" only, because its C and T may be Cyrillic homoglyphs.
            is_unknown_setting = "2" in name[:3] and name not in names
            if is_unknown_setting and (
                close_matches := get_close_matches(name, names, 1, _TYPO_SIMILARITY_CUTOFF)
            ):
                raise SettingsError(
                    f".env: {name!a} is no setting. Did you mean {close_matches[0]}?"
                )

    def copy_without_remote_model(self) -> Self:
        """Return a copy with the remote model disabled, for local benchmarks and checks."""
        return self.model_copy(update={"llm_base_url": None, "llm_model": None})

    def get_model_names(self, language: str) -> tuple[str, str]:
        """Return the causal LM and masked LM names for `language`."""
        model_set = "standard" if self.models == "auto" else self.models
        lm, mlm = DEFAULT_MODELS[language].pairs[model_set]
        return getattr(self, f"{language}_lm") or lm, getattr(self, f"{language}_mlm") or mlm
