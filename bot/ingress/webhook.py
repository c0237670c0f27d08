"""Receives updates by webhook, and responds with HTTP 200 only after each is in the inbox."""

import hmac
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from aiohttp import web

from bot.framework.services import Services
from bot.framework.telegram import FatalError
from bot.ingress.enqueue import enqueue_updates


@asynccontextmanager
async def serve_webhook(services: Services, url: str, secret: str) -> AsyncIterator[None]:
    """Serve the path of `url`, accepting only requests whose secret token header is `secret`."""

    async def handle_request(request: web.Request) -> web.Response:
        received_secret = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        if not hmac.compare_digest(received_secret.encode(errors="replace"), secret.encode()):
            raise web.HTTPUnauthorized
        try:
            update = json.loads(await request.read())
            update["update_id"] = int(update["update_id"])
        except ValueError, KeyError, TypeError:
            raise web.HTTPBadRequest from None
        await enqueue_updates(services, [update])
        return web.Response()

    application = web.Application()
    application.router.add_post(urlsplit(url).path or "/", handle_request)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=2)
    await runner.setup()
    host, port = services.settings.webhook_host, services.settings.webhook_port
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise FatalError(
                f"Cannot listen on {host}:{port} ({error.strerror}). "
                "Change C2T_WEBHOOK_HOST or C2T_WEBHOOK_PORT."
            ) from None
        yield
    finally:
        await runner.cleanup()
