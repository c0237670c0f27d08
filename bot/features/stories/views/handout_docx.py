"""Renders a `Handout` as a Word document."""

import io
import re
from collections.abc import Iterable

import docx
from docx.document import Document
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt
from docx.text.paragraph import Paragraph

from bot.features.stories.views.handout import BoldText, Handout
from bot.text.i18n import Translator

_INVALID_XML_CHARACTER = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_A4_WIDTH, _A4_HEIGHT, _MARGIN = Cm(21), Cm(29.7), Cm(2)
_ANSWER_LINE = "_" * 72


def render_docx(t: Translator, handout: Handout) -> bytes:
    document = _create_document(t, handout)
    _add_paragraph(document, handout.title, style="Heading 1")
    if handout.questions:
        _add_name_line(document, t)
    for segments in handout.paragraphs:
        _add_paragraph(document, *segments)
    if handout.glossary:
        _add_paragraph(document, str(t("export-glossary")), style="Heading 2")
    for phrase, gloss in handout.glossary.items():
        _add_paragraph(document, BoldText(phrase), f" — {gloss}").paragraph_format.space_after = 0
    if handout.questions:
        _add_paragraph(document, str(t("questions-heading")), style="Heading 2")
    for number, question in enumerate(handout.questions, 1):
        paragraph = _add_paragraph(document, f"{number}. {question.text}\n{_ANSWER_LINE}")
        paragraph.paragraph_format.line_spacing = 1.75
        paragraph.paragraph_format.keep_together = True
    if gap_fill := handout.gap_fill:
        _start_sheet(document, gap_fill.title)
        _add_name_line(document, t)
        _add_paragraph(document, gap_fill.task)
        _add_paragraph(
            document, BoldText(f"{t('exercise-bank')}: "), " · ".join(gap_fill.word_bank)
        )
        for text in gap_fill.paragraphs:
            _add_paragraph(document, text).paragraph_format.line_spacing = 2
    if gap_fill or handout.questions:
        _start_sheet(document, f"{t('exercise-answers')}: {handout.title}")
        _add_answer_key(
            document,
            str(t("questions-heading")),
            (f"{item.answer} ({item.evidence})" for item in handout.questions),
        )
        _add_answer_key(document, str(t("exercise-heading")), gap_fill.answers if gap_fill else ())
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def _create_document(t: Translator, handout: Handout) -> Document:
    document = docx.Document()
    properties, section = document.core_properties, document.sections[0]
    properties.author, properties.comments = "Collocation2Text", ""
    section.page_width, section.page_height = _A4_WIDTH, _A4_HEIGHT
    section.left_margin = section.right_margin = _MARGIN
    section.top_margin = section.bottom_margin = _MARGIN
    section.footer.paragraphs[0].add_run(str(t("page-footer"))).font.size = Pt(8)
    style = document.styles["Normal"]
    style.font.name, style.font.size = "Times New Roman", Pt(12)
    style.element.rPr.append(OxmlElement("w:lang", {qn("w:val"): handout.language}))
    return document


def _add_paragraph(
    document: Document, *segments: str | BoldText, style: str | None = None
) -> Paragraph:
    paragraph = document.add_paragraph(style=style)
    for segment in segments:
        text = segment.text if isinstance(segment, BoldText) else segment
        run = paragraph.add_run(_INVALID_XML_CHARACTER.sub("", text))
        run.bold = isinstance(segment, BoldText) or None
    return paragraph


def _start_sheet(document: Document, title: str) -> None:
    _add_paragraph(document, title, style="Heading 1").paragraph_format.page_break_before = True


def _add_name_line(document: Document, t: Translator) -> None:
    text = f"{t('handout-name')} {'_' * 40}   {t('handout-date')} {'_' * 16}"
    _add_paragraph(document, text).paragraph_format.space_before = Pt(18)


def _add_answer_key(document: Document, heading: str, answers: Iterable[str]) -> None:
    for number, answer in enumerate(answers, 1):
        if number == 1:
            _add_paragraph(document, heading, style="Heading 2")
        _add_paragraph(document, f"{number}. {answer}").paragraph_format.space_after = Pt(3)
