"""Localized aliases for option names and values, so that menu labels are valid input."""

from dataclasses import replace

from bot.text.i18n import LANGUAGES, Translator
from c2t.options import Option, OptionParser, OptionValue


def build_option_parser(*options: Option) -> OptionParser:
    """Build a parser for `options` that also accepts the aliases of every locale.

    The Fluent messages `option-NAME` and `option-NAME-CHOICE` are the menu labels. `spellings-NAME`
    and `spellings-NAME-CHOICE` list further aliases, and `units-NAME` lists the unit suffixes of a
    number. The lists are comma-separated, and every message is optional.
    """
    return OptionParser(*map(_add_localized_aliases, options))


def get_option_aliases(key: str) -> tuple[str, ...]:
    return (*_load_word_list(f"option-{key}"), *_load_word_list(f"spellings-{key}"))


def _add_localized_aliases(option: Option) -> Option:
    values: dict[str, OptionValue] = {
        f"{option.name}-{choice}": choice for choice in option.choices
    }
    values |= {f"{option.name}-{alias}": value for alias, value in option.value_aliases.items()}
    if isinstance(option.default, bool):
        values = {"on": True, "off": False}
    values_by_alias = {
        alias: value for key, value in values.items() for alias in get_option_aliases(key)
    }
    return replace(
        option,
        aliases=(*option.aliases, *get_option_aliases(option.name)),
        value_aliases={**option.value_aliases, **values_by_alias},
        units=(*option.units, *_load_word_list(f"units-{option.name}")),
    )


def _load_word_list(key: str) -> list[str]:
    messages = (str(t(key)) for t in map(Translator, LANGUAGES) if t.has_message(key))
    return [word.strip() for message in messages for word in message.split(",")]
