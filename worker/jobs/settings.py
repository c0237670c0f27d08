"""Settings shared by the bot and the worker. They exclude the bot token."""

import hashlib
import os
import re
import tempfile
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from pydantic import Field, SecretStr, field_validator
from redis.connection import parse_url

from c2t.settings import Settings

# A Unix socket's path must fit in 104 bytes on macOS and 108 on Linux.
_MAX_SOCKET_PATH_BYTES = 100


class ServiceSettings(Settings):
    redis_url: SecretStr | None = None
    lease_seconds: float = Field(default=12, ge=1, le=600)
    worker_nice: int = Field(default=5, ge=0, le=19)
    health_file: Path | None = None

    @field_validator("redis_url")
    @classmethod
    def _validate_redis_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None:
            try:
                parse_url(url.get_secret_value())
            except ValueError:
                raise ValueError("expected redis://HOST:PORT, rediss://… or unix://PATH") from None
        return url

    @property
    def embedded_dir(self) -> Path:
        return self.data_dir.resolve() / "valkey"

    @property
    def embedded_socket(self) -> Path:
        socket_path = self.embedded_dir / "socket"
        if len(os.fsencode(socket_path)) <= _MAX_SOCKET_PATH_BYTES:
            return socket_path
        digest = hashlib.sha256(os.fsencode(socket_path)).hexdigest()[:16]
        return Path(tempfile.gettempdir(), f"c2t-{digest}", "socket")

    @property
    def redis_address(self) -> str:
        """The Redis connection URL, including the password."""
        if self.redis_url is None:
            return f"unix://{quote(str(self.embedded_socket))}"
        return self.redis_url.get_secret_value()

    @property
    def secrets(self) -> list[str]:
        """The strings to redact from logs."""
        api_keys = [self.llm_api_key.get_secret_value()] if self.llm_api_key else []
        return [*api_keys, *extract_passwords(self.redis_address)]


def extract_passwords(url: str) -> list[str]:
    """Return each password in the userinfo or query of `url`, both raw and percent-decoded."""
    parts = urlsplit(url)
    raw_passwords = [parts.password, *re.findall(r"(?:^|&)password=([^&]*)", parts.query)]
    return [
        variant
        for password in raw_passwords
        if password
        for variant in (password, unquote(password))
    ]
