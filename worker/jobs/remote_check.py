"""Checks the remote model's server, for `c2t-bot --check` and `c2t-worker --check`."""

from contextlib import aclosing

from c2t.errors import RemoteError
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.settings import Settings
from worker.jobs.check_result import CheckResult

_SUBJECT = "Remote model"


async def check_remote_model(settings: Settings) -> CheckResult:
    """Request one short completion from the configured server."""
    from c2t.remote.client import ChatClient  # lazy import, to keep startup fast

    async with aclosing(ChatClient(settings)) as client:
        try:
            await client.complete([ChatMessage("user", "Reply with OK.")], max_length=0)
        except RemoteError as error:
            return CheckResult(False, _SUBJECT, f"{error}.")
    text = f"{settings.llm_model} answers at {settings.llm_base_url}"
    if client.reported_model not in ("", settings.llm_model):
        text += f", where the server calls it {client.reported_model[:100]!r}"
    return CheckResult(True, _SUBJECT, text)
