"""Generation options, declared once for all interfaces, and the parser for `name=value` text."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from c2t.errors import Refusal

OptionValue = float | int | bool | str

LEVELS = ("A1", "A2", "B1", "B2", "C1", "C2")
MAX_ASSIGNMENTS_LENGTH = 400
_CYRILLIC_LOOKALIKES = str.maketrans("ABC", "АВС")
_FULL_LENGTH_PHRASE_COUNT, _MIN_PART_LENGTH_FRACTION = 4, 0.55
_BOOLEAN_SPELLINGS: dict[str, OptionValue] = {
    **dict.fromkeys(("on", "yes", "true", "1"), True),
    **dict.fromkeys(("off", "no", "false", "0"), False),
}
_NUMBER_PATTERN = re.compile(r"([+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+))\.? ?(.*)")
_QUOTES = "\"'«»“”„"


@dataclass(frozen=True, slots=True)
class Option:
    """The specification of one option. Its type is the type of `default`.

    `aliases` are alternative names, `value_aliases` are alternative spellings of values, and
    `units` are suffixes allowed after a number. The bot extends all three from its locales.
    `unit_factors` has the multiplier of each unit that is not the option's own.
    """

    name: str
    default: OptionValue
    help: str
    low: float = 0
    high: float = 0
    choices: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    value_aliases: Mapping[str, OptionValue] = field(default_factory=dict)
    units: tuple[str, ...] = ()
    unit_factors: Mapping[str, float] = field(default_factory=dict)

    @property
    def values_by_spelling(self) -> dict[str, OptionValue]:
        builtin_spellings = (
            _BOOLEAN_SPELLINGS
            if isinstance(self.default, bool)
            else {choice: choice for choice in self.choices}
        )
        return {
            _normalize_spelling(word): value
            for word, value in {**builtin_spellings, **self.value_aliases}.items()
        }

    def parse(self, text: str) -> OptionValue:
        """Parse `text` case-insensitively, accepting a decimal comma or a decimal point."""
        text = text.strip().strip(_QUOTES).lower()
        spellings, spelling = self.values_by_spelling, _normalize_spelling(text.rstrip("."))
        if spelling in spellings or isinstance(self.default, bool | str):
            return self.validate(spellings.get(spelling, text))
        match = _NUMBER_PATTERN.fullmatch(text)
        if match and match[2] in ("", *self.units):
            number, factor = float(match[1].replace(",", ".")), self.unit_factors.get(match[2])
            if factor and self.low <= round(number * factor) <= self.high:
                return round(number * factor)
            return self.validate(text if factor else number)
        return self.validate(text)

    def validate(self, value: object) -> OptionValue:
        """Return `value` as the option's type, or raise a `Refusal` that lists the valid values."""
        value_text = f"{value:g}" if isinstance(value, float) else str(value)[:40]
        if isinstance(self.default, bool):
            if isinstance(value, bool):
                return value
            raise Refusal("bad-choice", name=self.name, value=value_text, choices="on, off")
        if self.choices:
            if value in self.choices:
                return str(value)
            choices = ", ".join(self.choices)
            raise Refusal("bad-choice", name=self.name, value=value_text, choices=choices)
        is_integer = isinstance(self.default, int)
        value = self.value_aliases.get(value, value) if isinstance(value, str) else value
        if (
            isinstance(value, int | float)
            and not isinstance(value, bool)
            and (self.low <= value <= self.high or value == self.default)
            and not (is_integer and value % 1)
        ):
            return int(value) if is_integer else abs(float(value))
        reason = "bad-integer" if is_integer else "bad-number"
        raise Refusal(reason, name=self.name, value=value_text, low=self.low, high=self.high)


def _define_option(default: OptionValue, help: str, **constraints: Any) -> Any:
    return field(default=default, metadata={"help": help, **constraints})


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """Generation parameters for one story."""

    method: str = _define_option(
        "smooth",
        "smooth fits phrases in; classic is the paper's method; masked and plain are its controls.",
        choices=("smooth", "classic", "masked", "plain"),
    )
    lambda0: float = _define_option(
        0.3,
        "How hard the story is pulled toward the next phrase: higher brings it sooner.",
        low=0,
        high=5,
        aliases=("λ0", "λ", "lambda", "l0"),
    )
    top_k: int = _define_option(
        10,
        "How many likely tokens each one is drawn from: higher gives more variety.",
        low=1,
        high=100,
        aliases=("k", "topk"),
    )
    max_tokens: int = _define_option(
        90,
        "The story's length in tokens. smooth ends on a sentence, and grows if phrases need it.",
        low=10,
        high=1430,
        aliases=("length", "tokens"),
        units=("token", "tokens"),
    )
    best_of: int = _define_option(
        0,
        "How many candidates smooth compares for a sentence: 1 is the fastest. "
        "auto is 4 on a CPU and 8 on a GPU.",
        low=1,
        high=16,
        value_aliases={"auto": 0},
    )
    style: str = _define_option(
        "auto",
        "The kind of story. simple has short sentences and common words, for learners.",
        choices=("auto", "tale", "bedtime", "funny", "mystery", "scifi", "news", "simple"),
        aliases=("genre",),
        value_aliases={"sci-fi": "scifi"},
    )
    level: str = _define_option(
        "auto",
        "The reader's CEFR level: lower gives commoner words and shorter sentences.",
        choices=("auto", *LEVELS),
        value_aliases={level.translate(_CYRILLIC_LOOKALIKES): level for level in LEVELS},
    )
    inflect: bool = _define_option(
        True, "Let a phrase's words change their form to fit; off keeps every phrase as typed."
    )
    any_order: bool = _define_option(
        False, "Let smooth take the phrases in the order that fits best."
    )
    planned: bool = _define_option(
        False, "Plan the story's discourse tree first, then fill it in.", aliases=("plan",)
    )

    gap_fill: bool = _define_option(False, "Also make a gap-fill exercise of the story.")
    questions: int = _define_option(
        0, "How many comprehension questions to add, with their answers.", low=0, high=10
    )

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            object.__setattr__(self, name, option.validate(getattr(self, name)))

    @property
    def requires_local_models(self) -> bool:
        """Whether the method needs token probabilities, which a remote model does not provide."""
        return self.method != "smooth" or self.planned

    def for_later_part(self, phrases: int) -> Self:
        """Return a copy with `max_tokens` scaled for a later part with `phrases` phrases.

        At full length, the model would pad a part with few phrases and drift off topic.
        """
        fraction = min(max(phrases / _FULL_LENGTH_PHRASE_COUNT, _MIN_PART_LENGTH_FRACTION), 1)
        token_count = max(self.max_tokens * fraction, OPTIONS["max_tokens"].low)
        return replace(self, max_tokens=round(token_count))


OPTIONS: dict[str, Option] = {
    option_field.name: Option(option_field.name, option_field.default, **option_field.metadata)  # type: ignore[arg-type]
    for option_field in fields(Options)
}


class OptionParser:
    """Parses text into validated values keyed by canonical option name. Raises `Refusal`."""

    def __init__(self, *options: Option) -> None:
        self._options = options
        self._options_by_name = {
            _normalize_spelling(name): option
            for option in options
            for name in (option.name, *option.aliases)
        }
        name_pattern = _build_alternation(self._options_by_name)
        multiword_pattern = _build_alternation(
            word for option in options for word in option.values_by_spelling if " " in word
        )
        unit_pattern = _build_alternation(suffix for option in options for suffix in option.units)
        value_pattern = (
            rf"[{_QUOTES}]?{multiword_pattern}[{_QUOTES}.]?(?![^\s,;])|[^\s;,]*(?:,[0-9]+)?"
        )
        # A word after a number is a unit, unless it starts the next assignment or other text.
        value_with_unit_pattern = rf"[0-9]+ {unit_pattern}(?![^\s,;])(?!\s*[=:]|\s+[0-9])"
        self._any_assignment_pattern = re.compile(
            rf"({name_pattern}|[^\s=:,;]+)(?:\s*[=:]\s*|\s+)({value_with_unit_pattern}|{value_pattern})[\s,;]*",
            re.IGNORECASE,
        )
        self._known_assignment_pattern = re.compile(
            rf"(?<![^\s,;])({name_pattern}) ?= ?({value_pattern})[,;]?", re.IGNORECASE
        )

    def parse(self, raw_text: str) -> dict[str, Any]:
        """Parse `raw_text` as assignments (`lambda0=0,5 k 20`) or a single choice (`funny`)."""
        if len(raw_text) > MAX_ASSIGNMENTS_LENGTH:
            raise Refusal("request-too-long", length=len(raw_text), limit=MAX_ASSIGNMENTS_LENGTH)
        text = unicodedata.normalize("NFKC", raw_text).strip()
        matching_options = [
            option
            for option in self._options
            if option.choices and _normalize_spelling(text) in option.values_by_spelling
        ]
        if len(matching_options) == 1:
            return {matching_options[0].name: matching_options[0].parse(text)}
        values: dict[str, Any] = {}
        while text:
            assignment = self._any_assignment_pattern.match(text)
            if not assignment:
                raise Refusal("not-an-assignment", text=text[:40])
            values |= self._parse_assignment(assignment)
            text = text[assignment.end() :]
        return values

    def extract(self, text: str) -> tuple[dict[str, Any], str]:
        """Return the `name=value` assignments in `text`, and `text` with them removed.

        For example, `rounds=3 It was dark.` gives `({"rounds": 3}, "It was dark.")`.
        """
        values: dict[str, Any] = {}
        for assignment in self._known_assignment_pattern.finditer(text):
            values |= self._parse_assignment(assignment)
        return values, self._known_assignment_pattern.sub("", text).strip()

    def has_leading_assignment(self, text: str) -> bool:
        """Return whether `text` starts with `name=` for a known option."""
        return bool(self._known_assignment_pattern.match(unicodedata.normalize("NFKC", text)))

    def find_option(self, name: str) -> Option | None:
        return self._options_by_name.get(_normalize_spelling(name))

    def _parse_assignment(self, assignment: re.Match[str]) -> dict[str, Any]:
        name, value = assignment.groups()
        if not (option := self.find_option(name)):
            known_names = ", ".join(option.name for option in self._options)
            raise Refusal("unknown-option", name=name[:40], known=known_names)
        return {option.name: option.parse(value)}


def _normalize_spelling(spelling: str) -> str:
    """Normalize case, separators and ё, so that `Top-K`, `top_k` and `top k` compare equal."""
    return " ".join(re.sub("[-_]", " ", spelling.lower().replace("ё", "е")).split())


def _build_alternation(spellings: Iterable[str]) -> str:
    """Build a regex that matches `spellings`, longest first, with any separator and е or ё."""
    patterns = (
        r"[-_\s]+".join(map(re.escape, spelling.split())).replace("е", "[её]")
        for spelling in sorted(spellings, key=len, reverse=True)
    )
    return f"(?:{'|'.join(patterns) or '(?!)'})"
