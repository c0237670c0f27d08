"""Handlers for /settings, which sets options from preset buttons or from `name=value` text."""

from dataclasses import replace
from typing import Literal

from aiogram.filters import CommandObject
from aiogram.filters.callback_data import CallbackData
from aiogram.types import CallbackQuery, InlineKeyboardButton, Message

from bot.framework.context import HandlerContext
from bot.framework.filters import build_command_filter, match_plain_text
from bot.framework.outbox import Keyboard, build_button
from bot.framework.router import FeatureRouter
from bot.storage.preferences import Preferences
from bot.text.formatted_text import FormattedText
from bot.text.i18n import LANGUAGES, Translator
from bot.text.option_aliases import build_option_parser, get_option_aliases
from bot.text.render import render_refusal
from c2t.errors import Refusal
from c2t.languages import get_language
from c2t.options import OPTIONS, Option
from c2t.parsing.length import build_length_option
from c2t.parsing.storyline import has_pipe

router = FeatureRouter("settings", private_commands=["settings"], group_commands=["settings"])

# Excludes `plain` and `masked`, the paper's control methods, which ignore or corrupt the phrases.
_METHODS = ("smooth", "classic")
_PRESETS = {"max_tokens": (50, 90, 200), "lambda0": (0.1, 0.3, 1.0), "top_k": (3, 10, 40)}
_BEST_OF_PRESETS = (0, 1, 4, 8)  # `best_of` 0 means `auto`
_BOOLEAN_OPTIONS = ("inflect", "any_order", "planned")
_LANGUAGE_OPTION = Option("language", "auto", "The menus' language.", choices=(*LANGUAGES, "auto"))
_NATIVE_LANGUAGE_NAMES = {code: str(Translator(code)("own-name")) for code in LANGUAGES}
_PARSER = build_option_parser(
    *(
        OPTIONS
        | {
            "method": replace(OPTIONS["method"], choices=_METHODS),
            "max_tokens": build_length_option(),
        }
    ).values(),
    replace(
        _LANGUAGE_OPTION,
        value_aliases={name: code for code, name in _NATIVE_LANGUAGE_NAMES.items()},
    ),
)
_RESET = "reset"
_ANONYMOUS_PANEL_NAME = "settings:anonymous"

SettingsPage = Literal["main", "style", "level", "more"]


class SettingsCallback(CallbackData, prefix="settings"):
    """Callback data of the settings panel. `raw_text` holds the settings to apply first.

    The `action` "open" sends a new panel. Any other value edits the panel to show that page.
    """

    action: Literal["open", SettingsPage]
    raw_text: str | None = None


def parse_settings(raw_text: str, current: Preferences) -> Preferences:
    """Return `current` updated with the settings in `raw_text`.

    Raises `Refusal`, and applies nothing, if any setting is invalid.
    """
    if raw_text.strip().lower() in (_RESET, *get_option_aliases(_RESET)):
        return Preferences()
    values = _PARSER.parse(raw_text)
    language = values.pop(_LANGUAGE_OPTION.name, current.language)
    changed = current.changed | values
    # An explicit `any_order=off` is stored, because it overrides a vocabulary list's default.
    non_default = {
        name: value
        for name, value in changed.items()
        if value != OPTIONS[name].default or name == "any_order"
    }
    return Preferences(
        changed=non_default, language=None if language == _LANGUAGE_OPTION.default else language
    )


@router.message(build_command_filter("settings"))
async def handle_settings_command(
    message: Message, command: CommandObject, context: HandlerContext
) -> None:
    if command.args:
        await handle_settings_text(message, command.args, context)
    else:
        _send_panel(context, *_render_page("main", context))


@router.message(
    match_plain_text, lambda _, text: _PARSER.has_leading_assignment(text) and not has_pipe(text)
)
async def handle_settings_text(message: Message, text: str, context: HandlerContext) -> None:
    if not await context.is_admin():
        context.outbox.send_message(context.t("settings-admins-only"), reply_to=message.message_id)
        return
    previous = context.preferences
    try:
        _save_preferences(parse_settings(text, previous), context)
    except Refusal as refusal:
        reason = "settings-too-long" if refusal.reason == "request-too-long" else refusal.reason
        if refusal.details.get("value") == "":
            reason = "no-value"
        context.outbox.send_message(
            render_refusal(context.t, reason, refusal.details), reply_to=message.message_id
        )
        return
    is_main_page = all(
        getattr(previous.options, name) == getattr(context.preferences.options, name)
        for name in ("method", "best_of", *_BOOLEAN_OPTIONS)
    )
    page, keyboard = _render_page("main" if is_main_page else "more", context)
    _send_panel(context, context.t("settings-saved") + "\n\n" + page, keyboard)


@router.callback_query(SettingsCallback.filter())
async def handle_settings_callback(
    callback_query: CallbackQuery, callback_data: SettingsCallback, context: HandlerContext
) -> None:
    if not await _can_use_panel(callback_query, context):
        context.outbox.answer_callback_query(
            callback_query, context.t("settings-admins-press"), alert=True
        )
        return
    try:
        _save_preferences(
            parse_settings(callback_data.raw_text or "", context.preferences), context
        )
    except Refusal:
        context.outbox.answer_callback_query(callback_query, context.t("stale-button"), alert=True)
        return
    if callback_data.action == "open" or callback_query.message is None:
        _send_panel(context, *_render_page("main", context))
    else:
        context.outbox.edit_message(
            callback_query.message.message_id,
            *_render_page(callback_data.action, context),
            resend=True,
        )


async def _can_use_panel(callback_query: CallbackQuery, context: HandlerContext) -> bool:
    """Return whether the user is a chat admin and so may use the settings panel.

    A panel opened by an anonymous admin also accepts hidden admins.
    """
    panel = callback_query.message
    if (
        isinstance(panel, Message)
        and await context.outbox.get_message_name(panel) == _ANONYMOUS_PANEL_NAME
    ):
        return await context.is_owner_or_admin(context.chat_id)
    return await context.is_admin()


def _send_panel(context: HandlerContext, text: FormattedText, keyboard: Keyboard) -> None:
    is_anonymous = context.is_anonymous_admin(context.user.id)
    context.outbox.send_message(
        text, keyboard, name=_ANONYMOUS_PANEL_NAME if is_anonymous else None
    )


def _save_preferences(preferences: Preferences, context: HandlerContext) -> None:
    context.preferences = preferences
    context.t = Translator(preferences.language or context.origin.language)
    if preferences == Preferences():
        context.records.delete(Preferences)
    else:
        context.records.save(preferences)


def _render_page(page: SettingsPage, context: HandlerContext) -> tuple[FormattedText, Keyboard]:
    render = {
        "main": _render_main_page,
        "style": _render_style_page,
        "level": _render_level_page,
        "more": _render_advanced_page,
    }[page]
    return render(context.t, context.preferences)


def _render_main_page(t: Translator, preferences: Preferences) -> tuple[FormattedText, Keyboard]:
    options = preferences.options
    style_label = t(f"option-style-{options.style}")
    level_label = _get_level_label(t, options.level)
    style, level = t("button-style", style=style_label), t("button-level", level=level_label)
    length_row, *decoding_rows = [
        [
            _build_choice_button(
                t(f"preset-{name}-{preset_number}"), "main", name, value, getattr(options, name)
            )
            for preset_number, value in enumerate(values, 1)
        ]
        for name, values in _PRESETS.items()
    ]
    keyboard = [
        [build_button(style, SettingsCallback(action="style"))],
        length_row,
        [build_button(level, SettingsCallback(action="level"))],
        *decoding_rows,
        [
            build_button(t("button-more"), SettingsCallback(action="more")),
            build_button(t("button-reset"), SettingsCallback(action="main", raw_text=_RESET)),
        ],
    ]
    values = {name: getattr(options, name) for name in _PRESETS}
    word_count = get_language(t.language).prompt_templates.convert_to_words(options.max_tokens)
    labels = {"style": style_label, "level": level_label}
    return t("settings-main", words=round(word_count), **values, **labels), keyboard


def _render_style_page(t: Translator, preferences: Preferences) -> tuple[FormattedText, Keyboard]:
    """Render the style page. Selecting a style returns to the main page, which displays it."""
    styles = [
        _build_choice_button(
            t(f"option-style-{style}"), "main", "style", style, preferences.options.style
        )
        for style in OPTIONS["style"].choices
    ]
    rows = [styles[start : start + 2] for start in range(0, len(styles), 2)]
    return t("settings-style"), [*rows, _build_back_row(t)]


def _render_level_page(t: Translator, preferences: Preferences) -> tuple[FormattedText, Keyboard]:
    auto, *levels = (
        _build_choice_button(
            _get_level_label(t, level), "main", "level", level, preferences.options.level
        )
        for level in OPTIONS["level"].choices
    )
    return t("settings-level"), [levels[:3], levels[3:], [auto], _build_back_row(t)]


def _get_level_label(t: Translator, level: str) -> FormattedText:
    return t("option-level-auto") if level == "auto" else FormattedText(level)


def _render_advanced_page(
    t: Translator, preferences: Preferences
) -> tuple[FormattedText, Keyboard]:
    options = preferences.options
    keyboard = [
        [
            _build_choice_button(
                t(f"option-method-{method}"), "more", "method", method, options.method
            )
            for method in _METHODS
        ]
    ]
    for name in _BOOLEAN_OPTIONS:
        is_enabled = getattr(options, name)
        toggle = SettingsCallback(action="more", raw_text=f"{name}={'off' if is_enabled else 'on'}")
        keyboard.append(
            [build_button(("☑ " if is_enabled else "☐ ") + t(f"option-{name}"), toggle)]
        )
    keyboard.append(
        [
            _build_choice_button(
                t("preset-best_of", count=count), "more", "best_of", count, options.best_of
            )
            for count in _BEST_OF_PRESETS
        ]
    )
    labels = _NATIVE_LANGUAGE_NAMES | {"auto": str(t("option-language-auto"))}
    languages = [
        _build_choice_button(
            FormattedText(label), "more", "language", code, preferences.language or "auto"
        )
        for code, label in labels.items()
    ]
    best_of = options.best_of or t("option-best_of-auto")
    return t("settings-more", best_of=best_of), [*keyboard, languages, _build_back_row(t)]


def _build_back_row(t: Translator) -> list[InlineKeyboardButton]:
    return [build_button(t("button-back"), SettingsCallback(action="main"))]


def _build_choice_button(
    label: FormattedText, page: SettingsPage, name: str, value: object, current: object
) -> InlineKeyboardButton:
    data = SettingsCallback(action=page, raw_text=f"{name}={value}")
    return build_button(label + " ✓" if value == current else label, data)
