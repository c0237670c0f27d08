"""Classifies and parses a message, trying the most explicit syntax first."""

from dataclasses import replace
from random import sample

from c2t import languages, safety
from c2t.errors import Refusal
from c2t.languages.text import has_sentence_end
from c2t.parsing.decks import SAMPLE_SIZE, attach_word_list
from c2t.parsing.instructions import Instruction, parse_instruction, parse_unstructured_instruction
from c2t.parsing.language_detection import detect_unsupported_language
from c2t.parsing.length import convert_length_to_tokens
from c2t.parsing.list_detection import detect_list, detect_mistyped_pipe
from c2t.parsing.lists import reader, tables
from c2t.parsing.lists.entries import WordList
from c2t.parsing.replies import detect_small_talk
from c2t.parsing.results import (
    MAX_MULTIPART_LENGTH,
    AmbiguousRequest,
    IncompleteRequest,
    MultipartRequest,
    ParsedRequest,
    ParseResult,
    SmallTalk,
    UnambiguousResult,
    UnsupportedLanguage,
)
from c2t.parsing.storyline import (
    MAX_PHRASES,
    MAX_PROMPT_LENGTH,
    PIPE_PATTERN,
    Storyline,
    has_pipe,
    normalize_characters,
    normalize_input,
    split_at_pipe,
)

_MAX_TRANSLATION_LENGTH = 60


def parse_message(raw_text: str, fallback_language: str = "") -> ParseResult:
    """Parse a message. `fallback_language` applies if `raw_text` contains no words."""
    text = normalize_message(raw_text)
    if not text:
        raise Refusal("empty")
    if _has_request_pipe(text):
        return _parse_pipe_syntax(text, fallback_language)
    if small_talk_result := detect_small_talk(text):
        return small_talk_result

    def build_alternatives(instruction: Instruction) -> tuple[UnambiguousResult, UnambiguousResult]:
        return _build_result(instruction, fallback_language), _build_result(
            Instruction(prompt=text), fallback_language
        )

    if instruction := parse_instruction(text):
        return (
            _build_result(instruction, fallback_language)
            if instruction.is_certain
            else AmbiguousRequest("order", *build_alternatives(instruction))
        )
    detected_list = detect_list(text)
    if not (detected_list and detected_list.is_certain and "\n" in text) and (
        mistyped_request := detect_mistyped_pipe(text)
    ):
        return AmbiguousRequest(
            "slip",
            *build_alternatives(
                Instruction(
                    prompt=mistyped_request.prompt,
                    phrase_list_text=mistyped_request.phrase_list_text,
                )
            ),
        )
    if detected_list:
        instruction = Instruction(
            prompt=detected_list.prompt, phrase_list_text=detected_list.phrase_list_text
        )
        return (
            _build_result(instruction, fallback_language)
            if detected_list.is_certain
            else AmbiguousRequest("list", *build_alternatives(instruction))
        )
    return _build_result(Instruction(prompt=text), fallback_language)


def parse_as_opening(text: str, fallback_language: str = "") -> UnambiguousResult:
    """Parse all of the normalized `text` as a prompt."""
    return _build_result(Instruction(prompt=text), fallback_language)


def parse_as_instruction(text: str, fallback_language: str = "") -> UnambiguousResult:
    """Parse the normalized `text` as an instruction, even if no rule recognizes it as one."""
    result = parse_message(text, fallback_language)
    if isinstance(result, AmbiguousRequest) and result.ambiguity == "order":
        return result.as_intended
    if parse_instruction(text) and not isinstance(result, AmbiguousRequest | SmallTalk):
        return result
    code = languages.detect_language(text, fallback_language)
    instruction = parse_unstructured_instruction(text, languages.get_language(code))
    return _build_result(instruction, fallback_language)


def parse_phrase_reply(raw_text: str, request: ParsedRequest) -> ParsedRequest | MultipartRequest:
    """Return `request` with the phrases in `raw_text`, the reply to a prompt for phrases."""
    storyline = request.storyline
    has_context = bool(storyline.prompt or storyline.past)
    text = normalize_message(raw_text)
    instruction = parse_instruction(text)
    phrase_list_text = (
        instruction.phrase_list_text
        if instruction and instruction.phrase_list_text and not instruction.prompt
        else text
    )
    word_list = reader.parse_list(phrase_list_text, request.language if has_context else "")
    if not word_list.entries:
        raise Refusal("empty-phrases")
    if not has_context:
        request = replace(request, language=word_list.language or request.language)
    return attach_word_list(
        replace(request, prefers_any_order=word_list.has_translations), word_list
    )


def parse_file(data: bytes, fallback_language: str = "", caption: str = "") -> UnambiguousResult:
    """Parse a phrase list file. `caption` is the prompt or instruction if the file has neither."""
    sections, head = reader.read_sections(data), ""
    skipped_lines: tuple[str, ...] = ()
    if len(sections) == 1:
        head, sections[0], skipped_lines = _split_file_text(sections[0])
    head = normalize_input(head or ("" if detect_small_talk(caption) else caption)).strip(" |")
    instruction = parse_instruction(head) or Instruction(prompt=head)
    word_list = reader.parse_sections(sections, _get_list_language(instruction))
    word_list = replace(word_list, skipped_lines=(*skipped_lines, *word_list.skipped_lines))
    return _build_result(instruction, fallback_language, word_list)


def convert_file_to_message(data: bytes) -> tuple[str, int]:
    """Return the list in `data` as a message, and its length if the message is only a sample."""
    sections = reader.read_sections(data)
    if len(sections) == 1 and len(sections[0]) < MAX_PROMPT_LENGTH:
        return sections[0], 0
    entries = list(reader.parse_sections(sections, "").entries)
    deck_size = len(entries) if len(entries) > MAX_MULTIPART_LENGTH else 0
    lines = (
        f"{phrase}{f' ({label})' * bool(label)}\t{translation[:_MAX_TRANSLATION_LENGTH]}"
        for phrase, translation, label in (sample(entries, SAMPLE_SIZE) if deck_size else entries)
    )
    return "\n".join(lines), deck_size


def parse_request(raw_text: str, fallback_language: str = "") -> ParsedRequest:
    """Parse `raw_text` as a single-part request, or raise `Refusal` with the reason."""
    result = require_request(parse_message(raw_text, fallback_language))
    if isinstance(result, MultipartRequest):
        raise Refusal("too-many-phrases", count=result.phrase_count, limit=MAX_PHRASES)
    return result


def require_request(result: ParseResult) -> ParsedRequest | MultipartRequest:
    """Return the request in `result` or raise `Refusal`, for non-interactive callers.

    Ambiguous text before a `|` is treated as the prompt.
    """
    match result:
        case ParsedRequest() | MultipartRequest():
            return result
        case AmbiguousRequest(as_prompt=ParsedRequest() | MultipartRequest() as prompt_result):
            return prompt_result
        case AmbiguousRequest(as_intended=ParsedRequest(storyline=intended)):
            raise Refusal("slip", suggestion=str(intended))
        case SmallTalk():
            raise Refusal("small-talk")
        case UnsupportedLanguage(language):
            supported_names = " and ".join(
                type(supported_language).__name__
                for supported_language in languages.get_supported_languages()
            )
            raise Refusal("unserved-language", language=language, served=supported_names)
    raise Refusal("no-phrases")


def _split_file_text(text: str) -> tuple[str, str, tuple[str, ...]]:
    """Return the prompt or instruction in the first line of `text`, the list, and any title."""
    if _has_request_pipe(text) and has_pipe(text.partition("\n")[0]):
        return *split_at_pipe(text), ()
    detected_list = detect_list(text) if "\n" in text else None
    if not detected_list or not detected_list.is_certain or "\n" in detected_list.prompt:
        return "", text, ()
    prompt, phrase_list_text, _ = detected_list
    if has_sentence_end(prompt, ":") and ("\t" not in text or parse_instruction(prompt)):
        return prompt, phrase_list_text, ()
    return ("", phrase_list_text, (prompt,)) if prompt[:1].isupper() else ("", text, ())


def _parse_pipe_syntax(text: str, fallback_language: str) -> ParseResult:
    head, phrase_list_text = split_at_pipe(text)
    prompt_instruction = Instruction(prompt=head, phrase_list_text=phrase_list_text)
    instruction = parse_instruction(head)
    if not instruction:
        return _build_result(prompt_instruction, fallback_language)
    intended = _build_result(
        replace(instruction, phrase_list_text=phrase_list_text), fallback_language
    )
    if instruction.is_certain and not instruction.phrase_list_text:
        return intended
    return AmbiguousRequest("order", intended, _build_result(prompt_instruction, fallback_language))


def _has_request_pipe(text: str) -> bool:
    """Return whether `text` has a pipe that ends a prompt, as opposed to one inside a table."""
    head, *rest = PIPE_PATTERN.split(text, maxsplit=1)
    return bool(rest) and "\t" not in head.rpartition("\n")[0].strip()


def normalize_message(raw_text: str) -> str:
    """Normalize `raw_text` as `normalize_input` does, with any table tab-separated."""
    text = normalize_input(raw_text, keep_tabs=True)
    # An instruction above a table is not one of the table's rows.
    first_line, _, table = raw_text.strip().partition("\n")
    order = parse_instruction(normalize_input(first_line)) if table else None
    if not order or not order.is_certain or order.phrase_list_text:
        first_line, table = "", raw_text
    if (tsv_text := tables.convert_to_tsv(table)) == table:
        return text
    return normalize_characters(
        f"{first_line}\n{tsv_text}" if first_line else tsv_text, keep_tabs=True
    )


def _get_list_language(instruction: Instruction) -> str:
    return instruction.language or languages.detect_language(instruction.prompt, "")


def _build_result(
    instruction: Instruction, fallback_language: str, file_list: WordList | None = None
) -> UnambiguousResult:
    storyline = Storyline(
        normalize_input(instruction.prompt), subject=instruction.subject, wish=instruction.wish
    )
    word_list = file_list or reader.parse_list(
        instruction.phrase_list_text, _get_list_language(instruction)
    )
    phrases = " ".join(entry.phrase for entry in word_list.entries[: tables.SAMPLE_ROW_COUNT])
    if instruction.language and instruction.language not in (
        supported_language.code for supported_language in languages.get_supported_languages()
    ):
        return UnsupportedLanguage(instruction.language)
    if unsupported_code := detect_unsupported_language(storyline.prompt, phrases):
        return UnsupportedLanguage(unsupported_code)
    detected_code = languages.detect_language(
        storyline.prompt,
        languages.detect_language(phrases, instruction.source_language or fallback_language),
    )
    code = instruction.language or detected_code or languages.get_supported_languages()[0].code
    request = ParsedRequest(
        storyline,
        code,
        lesson_options=instruction.lesson_options,
        style=instruction.style,
        length_factor=instruction.length_factor,
        token_count=convert_length_to_tokens(code, *instruction.length),
    )
    if word_list.entries:
        is_vocabulary_list = bool(file_list) or word_list.has_translations
        prefers_any_order = is_vocabulary_list and not instruction.is_ordered
        return attach_word_list(replace(request, prefers_any_order=prefers_any_order), word_list)
    safety.check_request_safety(storyline)
    return IncompleteRequest(request)
