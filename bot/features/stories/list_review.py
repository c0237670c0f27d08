"""Builds and renders a `ListReview`: skipped lines, deck sampling and parse ambiguities."""

import zlib

from aiogram.types import InlineKeyboardButton

from bot.framework.callback_data import SaveWordsCallback
from bot.framework.context import HandlerContext
from bot.framework.outbox import build_button
from bot.storage.stories import ListReview, StoredRequest
from bot.storage.vocabulary import PastedList, SavedWord
from bot.text.formatted_text import FormattedText, join_text, truncate_text
from c2t.parsing import MultipartRequest, ParsedRequest
from c2t.parsing.storyline import MAX_PHRASES

_MAX_SHOWN_ITEMS = 5
_MAX_SHOWN_LENGTH = 60


def build_review(
    parse_result: ParsedRequest | MultipartRequest, context: HandlerContext
) -> ListReview | None:
    """Return the `ListReview` of the word list in `parse_result`, or None if it needs none."""
    if not (word_list := parse_result.parts[0].word_list):
        return None
    review = ListReview(
        is_certain=word_list.is_certain,
        deck_size=parse_result.parts[0].deck_size,
        deck_checksum=_save_deck(parse_result.parts[0], context),
        skipped_count=len(word_list.skipped_lines),
        skipped_lines=tuple(
            truncate_text(line, _MAX_SHOWN_LENGTH)
            for line in word_list.skipped_lines[:_MAX_SHOWN_ITEMS]
        ),
        corrections=dict(pair for part in parse_result.parts for pair in part.corrections),
    )
    return None if review == ListReview() else review


def render_review(
    review: ListReview, request: StoredRequest, context: HandlerContext
) -> FormattedText:
    t, paragraphs = context.t, []
    if review.deck_size:
        paragraphs.append(t("list-sampled", count=review.deck_size, sample=len(request.phrases)))
    if review.skipped_count:
        lines = _render_items(list(review.skipped_lines), review.skipped_count, context)
        paragraphs.append(t("list-skipped") + "\n" + lines)
    if not review.is_certain:
        entries = [
            " — ".join(
                truncate_text(text, _MAX_SHOWN_LENGTH)
                for text in (phrase, request.glossary.get(phrase))
                if text
            )
            for phrase in request.all_phrases
        ]
        lines = _render_items(entries[:_MAX_SHOWN_ITEMS], len(entries), context)
        paragraphs.append(t("list-uncertain") + "\n" + lines + "\n" + t("list-uncertain-help"))
    if review.corrections:
        pairs = [f"{phrase} → {corrected}" for phrase, corrected in review.corrections.items()]
        paragraphs.append(t("list-misspelled") + "\n" + _render_items(pairs, len(pairs), context))
    if request.later and (review.corrections or not review.is_certain):
        counts = {"phrases": len(request.all_phrases), "parts": len(request.later) + 1}
        paragraphs.append(t("offer-parts", limit=MAX_PHRASES, **counts))
    return join_text(paragraphs, "\n\n")


def build_alternatives(review: ListReview, request: StoredRequest) -> dict[str, StoredRequest]:
    """Return alternative requests by button message id, or {} if the parse is unambiguous."""
    alternatives = {}
    if review.corrections:
        alternatives["button-list-corrected"] = _replace_phrases(request, review.corrections)
        alternatives["button-list-as-typed"] = request
    elif not review.is_certain:
        alternatives["button-list-confirmed"] = request
    return alternatives


def build_save_row(review: ListReview, context: HandlerContext) -> list[InlineKeyboardButton]:
    """Build the button row that saves all entries of a sampled word list."""
    if review.deck_checksum is None:
        return []
    data = SaveWordsCallback(name=str(context.user.id), checksum=review.deck_checksum)
    return [build_button(context.t("button-words-save-deck", count=review.deck_size), data)]


def _save_deck(request: ParsedRequest, context: HandlerContext) -> int | None:
    if not request.word_list or not request.deck_size:
        return None
    words = [SavedWord.from_entry(entry, request.language) for entry in request.word_list.entries]
    deck = PastedList(checksum=zlib.crc32(ascii(words).encode()), words=words)
    context.records.save(deck, context.user.id, owner_user_id=context.user.id)
    return deck.checksum


def _replace_phrases(request: StoredRequest, replacements: dict[str, str]) -> StoredRequest:
    def replace_keys(values: dict[str, str]) -> dict[str, str]:
        return {replacements.get(phrase, phrase): value for phrase, value in values.items()}

    phrases, *later = (
        tuple(replacements.get(phrase, phrase) for phrase in group)
        for group in (request.phrases, *request.later)
    )
    return request.model_copy(
        update={
            "phrases": phrases,
            "later": tuple(later),
            "glossary": replace_keys(request.glossary),
            "parts_of_speech": replace_keys(request.parts_of_speech),
        }
    )


def _render_items(items: list[str], total_count: int, context: HandlerContext) -> FormattedText:
    lines = [FormattedText(f"• {item}") for item in items]
    if total_count > len(items):
        lines.append(context.t("list-more-items", count=total_count - len(items)))
    return join_text(lines, "\n")
