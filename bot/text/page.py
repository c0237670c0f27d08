"""Renders self-contained, printable HTML pages from Jinja templates that extend page.html."""

from datetime import UTC, datetime
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.text.i18n import Translator


def render_page(template: str, t: Translator, *, title: str, now: float, **values: object) -> bytes:
    """Render `template`, a path relative to bot/ that extends "text/page.html", as UTF-8.

    All `values` are autoescaped, so user input is never interpreted as HTML.
    """
    timestamp = datetime.fromtimestamp(now, UTC)
    date = t("page-date", year=f"{timestamp:%Y}", month=f"{timestamp:%m}", day=f"{timestamp:%d}")
    page = _get_environment().get_template(template).render(values, t=t, title=title, date=date)
    return page.encode()


@cache
def _get_environment() -> Environment:
    return Environment(
        loader=PackageLoader("bot", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
