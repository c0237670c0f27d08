"""The bot's settings, loaded from C2T_* environment variables or a .env file."""

import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import NoDecode

from worker.jobs.settings import ServiceSettings, extract_passwords


def _split_list(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


IdSet = Annotated[frozenset[int], NoDecode, BeforeValidator(_split_list)]


def _check_url(url: str, *schemes: str) -> None:
    parts = urlsplit(url)
    # Validate the port here: urlsplit's error message would include a mistyped password.
    address = re.fullmatch(r"(\[.+\]|[^:]+)(:[0-9]{1,5})?", parts.netloc.rpartition("@")[2])
    if parts.scheme not in schemes or not address:
        raise ValueError(
            f"expected a URL that starts with {' or '.join(f'{scheme}://' for scheme in schemes)}"
        )


class BotSettings(ServiceSettings):
    bot_token: SecretStr | None = None
    telegram_url: str | None = None
    telegram_files_dir: Path | None = None
    telegram_proxy: SecretStr | None = None
    telegram_rate: float = Field(default=1, gt=0)
    telegram_timeout: int = Field(default=20, ge=1)
    enable_inline: bool = True

    webhook_url: str | None = None
    webhook_secret: SecretStr | None = Field(default=None, validate_default=True)
    webhook_host: str = "127.0.0.1"
    webhook_port: int = Field(default=8080, ge=1, le=65535)

    allowed: IdSet = frozenset()
    operators: IdSet = frozenset()
    user_rate: int = Field(default=10, ge=1)
    chat_rate: int = Field(default=15, ge=1)
    user_jobs: int = Field(default=3, ge=1)
    chat_jobs: int = Field(default=10, ge=1)
    queue_limit: int = Field(default=500, ge=1)

    story_days: int | None = Field(default=None, ge=1, le=36_500)

    @field_validator("bot_token")
    @classmethod
    def _validate_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and not re.fullmatch(r"[0-9]+:[\w-]+", token.get_secret_value()):
            raise ValueError("expected the token from @BotFather, such as 123456:ABC-DEF")
        return token

    @field_validator("telegram_url", "webhook_url")
    @classmethod
    def _validate_http_url(cls, url: str | None) -> str | None:
        if url is not None:
            _check_url(url, "https", "http")
        return url

    @field_validator("telegram_proxy")
    @classmethod
    def _validate_proxy_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None:
            _check_url(url.get_secret_value(), "socks5", "socks4", "http")
            if urlsplit(url.get_secret_value()).port is None:
                raise ValueError("expected a port, as in socks5://HOST:1080")
        return url

    @field_validator("webhook_secret")
    @classmethod
    def _validate_webhook_secret(
        cls, secret: SecretStr | None, info: ValidationInfo
    ) -> SecretStr | None:
        value = secret.get_secret_value() if secret else ""
        if info.data.get("webhook_url") and not re.fullmatch(r"[A-Za-z0-9_-]{16,256}", value):
            raise ValueError(
                "a webhook needs a secret of 16 to 256 Latin letters, digits, _ or -, "
                "such as the output of `openssl rand -hex 24`"
            )
        return secret

    @property
    def secrets(self) -> list[str]:
        secrets = [
            secret.get_secret_value() for secret in (self.bot_token, self.webhook_secret) if secret
        ]
        proxy = self.telegram_proxy.get_secret_value() if self.telegram_proxy else ""
        return [*super().secrets, *secrets, *extract_passwords(proxy)]
