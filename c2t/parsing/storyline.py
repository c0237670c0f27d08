"""`Storyline`, its length limits, and the parser for the syntax `prompt | phrase; phrase`."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from c2t.errors import Refusal
from c2t.story import join_parts

if TYPE_CHECKING:
    from c2t.languages import Language

PARTS_OF_SPEECH = ("noun", "verb", "adjective", "adverb")
MAX_PROMPT_LENGTH = 4096
MAX_PHRASES = 20
MAX_PHRASE_LENGTH = 200
MAX_PHRASES_LENGTH = 1000
MAX_SUBJECT_LENGTH = 500
MAX_WISH_LENGTH = 500
MAX_NOTES_LENGTH = 500
MAX_PAST_LENGTH = 60_000
# Twice the maximum valid length: allows extra whitespace, and bounds parsing time.
MAX_REQUEST_LENGTH = 2 * (MAX_PROMPT_LENGTH + MAX_PHRASES_LENGTH)

# Joiners and variation selectors are retained, because emoji sequences contain them.
_INVISIBLE_PATTERN = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffd"
    "\ud800-\udfff\ufdd0-\ufdef]"
)
_BLANK_PATTERN = re.compile("[\u115f\u1160\u2800\u3164\uffa0]")  # Characters with blank glyphs.
# Normalization sorts a run of combining marks in quadratic time.
_COMBINING_RUN_PATTERN = re.compile("([\u0300-\u036f]{30})[\u0300-\u036f]+")
PIPE_PATTERN = re.compile("[|｜¦│┃∣ǀ]+")
_SEPARATOR_PATTERN = re.compile(rf"{PIPE_PATTERN.pattern}|[;；\n→⇒➔➜⟶]|➡\ufe0f?|[-–—=]{{1,2}}>")
COMMA_PATTERN = re.compile(r"(?:(?<!\d),|,(?!\d)|[，、])(?![^()]{0,40}\))")
_NUMBERED_ITEM_PATTERN = re.compile(r" (?=\d{1,2}[.)] )")
BULLET_PATTERN = re.compile(
    r"^(?:[-–—*] |\[[ xX]\] |[•·▪●◦‣○■□☐✓✔➢\uf0a7\uf0b7] ?|\d{1,4}(?:[.)] |[.)](?=[^\W\d]))"
    r"|[a-zа-я]\) )"
)
_ABBREVIATION_PATTERN = re.compile(r"(?:^|[\s.])[^\W\d]\.$")
_MAX_WRAPPER_DEPTH = 8  # Nested bullets and quotes. Each level costs a scan of the phrase.
_QUOTE_PAIRS = ("«»", '""', "“”", "„“", "''", "‘’", "``")


@dataclass(frozen=True, slots=True)
class PhraseHint:
    """The part of speech and the sense of `phrase`, which the prompt's instruction includes."""

    phrase: str
    part_of_speech: str = ""
    """One of `PARTS_OF_SPEECH`, or "" for any."""
    sense: str = ""
    """A translation or a definition that selects the meaning."""

    def __post_init__(self) -> None:
        if self.part_of_speech not in ("", *PARTS_OF_SPEECH):
            raise Refusal(
                "bad-choice",
                name="part_of_speech",
                value=self.part_of_speech,
                choices=", ".join(PARTS_OF_SPEECH),
            )
        object.__setattr__(self, "sense", " ".join(self.sense.split())[:MAX_PHRASE_LENGTH])


@dataclass(frozen=True, slots=True)
class Storyline:
    """The input of a generation: the prompt to continue and the phrases to include."""

    prompt: str
    phrases: tuple[str, ...] = ()
    """A string is split as the text after `|` is: "umbrella" is one phrase, "a; b" is two."""
    subject: str = ""
    """The story's topic, verbatim from the user: "a shy dragon", «про кота»."""
    past: str = ""
    """The text of earlier parts. It precedes `prompt`, and is not included in `Story.text`."""
    wish: str = ""
    """A free-text instruction for this part, verbatim from the user: "let it end well"."""
    ends: bool = True
    """Whether to generate an ending. If False, another part can follow."""
    titled: bool = False
    """Whether to also generate a title for the whole story."""
    hints: tuple[PhraseHint, ...] = ()
    """The part of speech and the sense of some of `phrases`."""
    notes: str = ""
    """Facts about the characters and the setting: "Mila is five. She lives by the sea"."""
    direction: str = ""
    """The required plot event of this part: "the brother started the fire". It is not output."""
    typed_past: str = ""
    """The user-written sentences of `past`, newest last. Used only by the request classifier."""

    def __post_init__(self) -> None:
        if isinstance(raw_phrases := cast(object, self.phrases), str):
            object.__setattr__(self, "phrases", split_phrases(raw_phrases))
        object.__setattr__(self, "hints", tuple(self.hints))
        object.__setattr__(self, "prompt", self.prompt.strip())
        object.__setattr__(self, "phrases", tuple(phrase.strip() for phrase in self.phrases))
        for reason, text, limit in (
            ("prompt-too-long", self.prompt, MAX_PROMPT_LENGTH),
            ("subject-too-long", self.subject, MAX_SUBJECT_LENGTH),
            ("wish-too-long", self.wish, MAX_WISH_LENGTH),
            ("wish-too-long", self.direction, MAX_WISH_LENGTH),
            ("notes-too-long", self.notes, MAX_NOTES_LENGTH),
            ("past-too-long", self.past, MAX_PAST_LENGTH),
            ("past-too-long", self.typed_past, MAX_PAST_LENGTH),
        ):
            if len(text) > limit:
                raise Refusal(reason, length=len(text), limit=limit)
        if len(self.phrases) > MAX_PHRASES:
            raise Refusal("too-many-phrases", count=len(self.phrases), limit=MAX_PHRASES)
        for number, phrase in enumerate(self.phrases, 1):
            if not phrase:
                raise Refusal("empty-phrases")
            if len(phrase) > MAX_PHRASE_LENGTH:
                raise Refusal(
                    "phrase-too-long", number=number, length=len(phrase), limit=MAX_PHRASE_LENGTH
                )
        if (length := sum(map(len, self.phrases))) > MAX_PHRASES_LENGTH:
            raise Refusal("phrases-too-long", length=length, limit=MAX_PHRASES_LENGTH)

    @classmethod
    def continuing(cls, text: str, phrases: Iterable[str] = ()) -> "Storyline":
        """Build a storyline whose prompt is `text`, left-truncated at a word boundary to fit."""
        if len(text) > MAX_PROMPT_LENGTH:
            text = text[-MAX_PROMPT_LENGTH:].split(" ", 1)[-1]
        return cls(text, tuple(phrases))

    def get_language(self, code: str) -> "Language":
        """Return the language `code`, restricted to the parts of speech in `hints`."""
        from c2t.languages import get_language  # Lazy, so that `import c2t` loads no grammar.

        names = {hint.phrase: hint.part_of_speech for hint in self.hints if hint.part_of_speech}
        return type(get_language(code))(names) if names else get_language(code)

    def with_previous_parts(self, texts: Iterable[str]) -> "Storyline":
        """Return this storyline as the part after `texts`. A final part also gets a title."""
        past = join_parts(texts)
        return replace(self, past=past, titled=self.titled or (self.ends and bool(past)))

    def __str__(self) -> str:
        """Format as `prompt | phrase; phrase`.

        A single phrase with a comma gets a trailing semicolon, so that parsing does not split it.
        """
        needs_semicolon = len(self.phrases) == 1 and split_phrases(self.phrases[0]) != self.phrases
        return f"{self.prompt} | {'; '.join(self.phrases)}{';' * needs_semicolon}".strip()


def parse_storyline(raw_text: str) -> Storyline:
    """Parse only the strict syntax `prompt | phrase; phrase`, as used in evaluation files."""
    prompt, phrase_list_text = split_at_pipe(normalize_input(raw_text))
    return Storyline(prompt, split_phrases(phrase_list_text))


def split_at_pipe(text: str) -> tuple[str, str]:
    """Split `text` at the first `|` into the prompt and the phrase list text."""
    # The whole text may be quoted, as on a command line or in a CSV export.
    prompt, *rest = PIPE_PATTERN.split(strip_quotes(text), maxsplit=1)
    if not rest or not split_phrases(rest[0]):
        raise Refusal(("empty-phrases" if rest else "no-phrases") if prompt.strip() else "empty")
    return prompt.strip(), rest[0]


def parse_phrases(raw_text: str) -> tuple[str, ...]:
    """Parse and validate a phrase list that has no prompt."""
    phrases = split_phrases(normalize_input(raw_text))
    if not phrases:
        raise Refusal("empty-phrases")
    return Storyline("", phrases).phrases


def has_pipe(raw_text: str) -> bool:
    """Return whether `raw_text` contains `|` or one of its homoglyphs."""
    return bool(PIPE_PATTERN.search(raw_text))


def normalize_input(raw_text: str, *, keep_tabs: bool = False) -> str:
    """Normalize `raw_text` to NFC, remove invisible characters and collapse whitespace."""
    if len(raw_text) > MAX_REQUEST_LENGTH:
        raise Refusal("request-too-long", length=len(raw_text), limit=MAX_REQUEST_LENGTH)
    return normalize_characters(raw_text, keep_tabs=keep_tabs)


def normalize_characters(raw_text: str, *, keep_tabs: bool) -> str:
    """Normalize `raw_text` as `normalize_input` does, with no length limit."""
    raw_text = _COMBINING_RUN_PATTERN.sub(r"\1", raw_text)
    lines = unicodedata.normalize(
        "NFC", _BLANK_PATTERN.sub(" ", _INVISIBLE_PATTERN.sub("", raw_text))
    ).splitlines()
    rows = (line.split("\t") if keep_tabs else [line] for line in lines)
    return "\n".join("\t".join(" ".join(cell.split()) for cell in row) for row in rows).strip()


def split_phrases(text: str) -> tuple[str, ...]:
    text = text.strip()
    parts = _SEPARATOR_PATTERN.split(strip_quotes(text))
    if len(parts) == 1 and strip_quotes(text) == text:
        parts = (_NUMBERED_ITEM_PATTERN if re.match(r"1[.)] ", text) else COMMA_PATTERN).split(text)
    return tuple(filter(None, map(clean_phrase, parts)))


def clean_phrase(part: str) -> str:
    """Strip the bullet, quotes and trailing punctuation from `part`. The result may be empty."""
    phrase = part
    for _ in range(_MAX_WRAPPER_DEPTH):
        previous = phrase
        phrase = strip_quotes(BULLET_PATTERN.sub("", phrase.strip(" ,")))
        if not _ABBREVIATION_PATTERN.search(phrase[-4:]):
            phrase = phrase.rstrip(".… ")
        if phrase == previous:
            break
    return phrase if has_content(phrase) else ""


def has_content(text: str) -> bool:
    """Return whether `text` has a letter, a digit or a symbol other than a table rule."""
    return any(unicodedata.category(char)[0] in "LNS" and char not in "|`" for char in text)


def strip_quotes(text: str) -> str:
    inner = text[1:-1]
    is_quoted = (
        text[:1] + text[-1:] in _QUOTE_PAIRS and text[0] not in inner and text[-1] not in inner
    )
    return inner if is_quoted else text
