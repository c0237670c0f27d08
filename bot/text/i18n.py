"""Localization of the bot's messages, from the Fluent files in locales/."""

import re
from functools import cache
from importlib.resources import files
from typing import cast

from fluent.runtime import FluentBundle, FluentResource

from bot.text.formatted_text import FormattedText, Span, Style, apply_style, join_text

_LOCALES_DIRECTORY = files("bot") / "locales"
LANGUAGES = tuple(
    sorted(
        locale.name for locale in _LOCALES_DIRECTORY.iterdir() if (locale / "core.ftl").is_file()
    )
)

_STYLE_BY_TAG: dict[str, Style] = {"b": "bold", "i": "italic", "code": "code"}
_TAG_PATTERN = re.compile(rf"<({'|'.join(_STYLE_BY_TAG)})>(.*?)</\1>", re.DOTALL)
_COMMAND_PATTERN = re.compile(r"(?<![\w/])/[a-z]+")
_SELECTOR_PATTERN = re.compile(r"[a-z][a-z0-9_-]{0,40}")
_FIRST_PLACEHOLDER = 0xF0000
_PLACEHOLDER_PATTERN = re.compile("([\U000f0000-\U000f00ff])")

MessageArgument = FormattedText | str | int | float


class Translator:
    """Formats Fluent messages: `t("key", name=value)` returns `FormattedText`.

    A message may use <b>, <i> and <code>, and its /commands remain clickable. Arguments are
    substituted after the markup is parsed, so they are never interpreted as markup.
    """

    def __init__(self, language: str) -> None:
        self.language = language
        self._bundle = _load_bundle(language)

    def __call__(self, key: str, /, **arguments: MessageArgument) -> FormattedText:
        substitutions: list[FormattedText | str] = []
        for name, value in arguments.items():
            if isinstance(value, int | float):
                continue
            if isinstance(value, FormattedText) or not _SELECTOR_PATTERN.fullmatch(value):
                arguments[name] = chr(_FIRST_PLACEHOLDER + len(substitutions))
                substitutions.append(value)
        pattern = self._bundle.get_message(key).value
        if pattern is None:
            raise LookupError(key)
        message, errors = self._bundle.format_pattern(pattern, arguments)
        if errors:
            raise errors[0]
        return _parse_markup(cast(str, message), substitutions)

    def has_message(self, key: str) -> bool:
        return self._bundle.has_message(key)


def resolve_locale(telegram_code: str | None) -> str | None:
    """Return the locale for the IETF language tag `telegram_code`, or None if it is missing."""
    if not telegram_code:
        return None
    locales = get_locales_by_language_code()
    return locales.get(telegram_code.lower().split("-")[0], locales["*"])


@cache
def get_locales_by_language_code() -> dict[str, str]:
    """Map Telegram language codes to locales. The key `*` holds the fallback locale."""
    codes_by_locale = {
        locale: str(Translator(locale)("telegram-languages")).split() for locale in LANGUAGES
    }
    return {code: language for language, codes in codes_by_locale.items() for code in codes}


@cache
def _load_bundle(language: str) -> FluentBundle:
    bundle = FluentBundle([language], use_isolating=False)
    for file in (_LOCALES_DIRECTORY / language).iterdir():
        if file.name.endswith(".ftl"):
            bundle.add_resource(FluentResource(file.read_text(encoding="utf-8")))
    return bundle


def _parse_markup(message: str, substitutions: list[FormattedText | str]) -> FormattedText:
    parts: list[FormattedText | str] = []
    offset = 0
    for tag in _TAG_PATTERN.finditer(message):
        parts.append(_substitute_placeholders(message[offset : tag.start()], substitutions))
        parts.append(apply_style(_parse_markup(tag[2], substitutions), _STYLE_BY_TAG[tag[1]]))
        offset = tag.end()
    return join_text([*parts, _substitute_placeholders(message[offset:], substitutions)])


def _substitute_placeholders(
    message: str, substitutions: list[FormattedText | str]
) -> FormattedText:
    return join_text(
        substitutions[ord(part) - _FIRST_PLACEHOLDER]
        if _PLACEHOLDER_PATTERN.fullmatch(part)
        else FormattedText(
            part, tuple(Span("command", *match.span()) for match in _COMMAND_PATTERN.finditer(part))
        )
        for part in _PLACEHOLDER_PATTERN.split(message)
    )
