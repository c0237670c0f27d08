"""Handler for /status, which reports the queue, the workers and their models."""

from pathlib import PurePath

from aiogram.types import Message

from bot.framework.context import HandlerContext
from bot.framework.filters import build_command_filter
from bot.framework.router import FeatureRouter
from bot.text.formatted_text import FormattedText, join_text
from worker.jobs.schemas import WorkerInfo

router = FeatureRouter("status", operator_commands=["status"])

_MAX_LISTED_WORKERS = 20


@router.message(build_command_filter("status"))
async def handle_status_command(_: Message, context: HandlerContext) -> None:
    queue_stats = await context.jobs.get_queue_stats()
    queue_text = context.t(
        "status-queue",
        running=queue_stats.running_count,
        waiting=max(0, queue_stats.open_job_count - queue_stats.running_count),
        own=queue_stats.owner_queue_index,
    )
    workers = sorted(queue_stats.workers, key=lambda worker_info: worker_info.name)
    worker_texts = (
        _render_worker(context, number, worker_info)
        for number, worker_info in enumerate(workers[:_MAX_LISTED_WORKERS], 1)
    )
    count_text = context.t("status-workers", count=len(workers))
    context.outbox.send_message(join_text([queue_text + "\n" + count_text, *worker_texts], "\n\n"))


def _render_worker(context: HandlerContext, number: int, worker_info: WorkerInfo) -> FormattedText:
    """Render `worker_info`. Only operators, in private chats, see hosts, paths and errors."""
    t, show_details = context.t, context.is_operator and context.is_private
    name = f"{number} ({worker_info.host})" if show_details else str(number)
    device = worker_info.device or "…"
    lines = [t("status-worker", name=name, device=device, batch=worker_info.batch)]
    if remote := worker_info.remote:
        model = remote.model if show_details else PurePath(remote.model).name
        lines.append(t("status-remote-failing" if remote.problem else "status-remote", model=model))
        if remote.problem and show_details:
            lines.append(FormattedText(remote.problem))
        if remote.fallback_count:
            lines.append(t("status-fallbacks", count=remote.fallback_count))
    for language, model_pair in worker_info.pairs.items():
        lm, mlm = (
            model_name if show_details else PurePath(model_name).name
            for model_name in (model_pair.lm, model_pair.mlm)
        )
        lines.append(t("status-pair", language=language, lm=lm, mlm=mlm, state=model_pair.state))
        if model_pair.problem and show_details:
            lines.append(FormattedText(model_pair.problem))
    return join_text(lines, "\n")
