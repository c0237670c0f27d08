"""Edits a story's notes, title and character names, and builds the request for a sequel."""

import asyncio
from dataclasses import replace

from bot.features.stories import repository
from bot.features.stories.errors import StoryActionError, TriggerEvent
from bot.features.stories.repository import VersionRef
from bot.features.stories.views import parts
from bot.framework.context import HandlerContext
from bot.framework.input_state import InputPrompt, PendingInput, send_input_prompt
from bot.framework.job_status_message import get_trigger_message_id
from bot.framework.outbox import Text
from bot.storage.stories import StoredRequest, StoredStory, list_story_keys
from bot.text.formatted_text import format_code, join_text
from c2t import languages
from c2t.intents.arguments import NameChange, parse_name_change
from c2t.languages import characters
from c2t.languages.text import WORD
from c2t.parsing.storyline import MAX_NOTES_LENGTH, Storyline, normalize_input, strip_quotes
from c2t.safety import check_request_safety
from c2t.story import Question

NOTES_PROMPT_KIND = "notes"
TITLE_PROMPT_KIND = "title"
NAME_PROMPT_KIND = "name"

_MAX_TITLE_LENGTH = 80
_MAX_SEARCHED_STORY_COUNT = 10


def get_notes(story: StoredStory) -> str:
    """Return the stored notes, or else the sentences that introduce the story's characters."""
    language = languages.get_language(story.language)
    return story.notes or characters.extract_notes(story.owner_text, language, MAX_NOTES_LENGTH)


def mentions_character(text: str, story: StoredStory) -> bool:
    """Return whether `text` contains the name of a character of `story`."""
    language = languages.get_language(story.language)
    return characters.mentions_character(
        text, f"{story.notes} {story.owner_text}".strip(), language
    )


async def find_story_by_character(text: str, context: HandlerContext) -> StoredStory | None:
    """Return the user's most recent story in this chat with a character that `text` names."""
    story_keys = await list_story_keys(context.records, context.user.id)
    story_ids = [story_id for chat_id, story_id in story_keys if chat_id == context.chat_id]
    for story_id in story_ids[:_MAX_SEARCHED_STORY_COUNT]:
        story = await repository.find_story(story_id, context.chat_id, context)
        if story and mentions_character(text, story):
            return story
    return None


def build_sequel_request(
    story: StoredStory, context: HandlerContext, order: StoredRequest | None = None
) -> StoredRequest:
    """Build a new story's request that inherits the notes and the options of `story`."""
    request = order or StoredRequest(owner=context.user.id)
    style = {} if story.style == "auto" else {"style": story.style}
    options = story.parts[0].selected_version.options | style | request.options
    subject = request.subject or ", ".join(_get_names(story)[:3])
    language = request.language if request.phrases else story.language
    return request.model_copy(
        update={
            "notes": get_notes(story),
            "options": options,
            "subject": subject,
            # Without a subject, `request.wish` contains only the sequel keyword.
            "wish": "" if request.subject else request.wish,
            "language": language,
        }
    )


def send_notes(story: StoredStory, context: HandlerContext) -> None:
    t, version_ref = context.t, VersionRef.from_story(story)
    keyboard = [
        [parts.build_story_button(t("button-edit-notes"), "edit-notes", version_ref)],
        [parts.build_story_button(t("button-story-sequel"), "sequel", version_ref)],
    ]
    context.outbox.send_message(t("story-notes", notes=format_code(get_notes(story))), keyboard)


def prompt_for_notes(story: StoredStory, context: HandlerContext) -> None:
    _send_prompt(NOTES_PROMPT_KIND, context.t("ask-notes"), story, context)


def prompt_for_title(story: StoredStory, context: HandlerContext) -> None:
    _send_prompt(TITLE_PROMPT_KIND, context.t("ask-title"), story, context)


def prompt_for_name_change(story: StoredStory, context: HandlerContext) -> None:
    t = context.t
    old_name = next(iter(_get_names(story)), str(t("example-old-name")))
    example = format_code(f"{old_name} → {t('example-new-name')}")
    _send_prompt(NAME_PROMPT_KIND, t("ask-name", example=example), story, context)


async def set_notes(
    version_ref: VersionRef, text: str, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    story, notes = version_ref.story, normalize_input(text)
    check_request_safety(Storyline("", notes=notes))
    story.notes = notes if WORD.search(notes) else ""
    _save_story_and_send_confirmation(story, context.t("notes-saved"), trigger_event, context)


async def set_title(
    version_ref: VersionRef, text: str, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    title = strip_quotes(" ".join(normalize_input(text).split()))
    if not title:
        raise StoryActionError("own-text-empty")
    if len(title) > _MAX_TITLE_LENGTH:
        raise StoryActionError("title-too-long", length=len(title), limit=_MAX_TITLE_LENGTH)
    check_request_safety(Storyline(title))
    version_ref.story.custom_title = title
    _save_story_and_send_confirmation(
        version_ref.story, context.t("title-saved", title=title), trigger_event, context
    )


async def change_name(
    version_ref: VersionRef, text: str, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    """Apply the name change that `text` requests, as a new version of each affected part."""
    story, text = version_ref.story, normalize_input(text)
    story_text = f"{story.text} {story.notes}"
    if not (change := await asyncio.to_thread(parse_name_change, text, story_text, story.language)):
        prompt_for_name_change(story, context)
        return
    await repository.check_no_active_job(story, context)
    check_request_safety(Storyline(change.new_name))
    await asyncio.to_thread(_rename_character, story, change)
    confirmation = context.t("name-changed", old=change.old_name, new=change.new_name)
    _save_story_and_send_confirmation(story, confirmation, trigger_event, context)
    parts.send_part(context, VersionRef.from_story(story, version_ref.part_index))


def _rename_character(story: StoredStory, change: NameChange) -> None:
    """Apply `change` to `story`. CPU-bound: it recomputes the placements of each affected part."""
    language = languages.get_language(story.language)

    def rename(old_text: str) -> str:
        return characters.replace_name(old_text, change.old_name, change.new_name, language)

    new_texts = [(part, rename(part.text)) for part in story.parts]
    if any(part.author != story.owner and text != part.text for part, text in new_texts):
        raise StoryActionError("part-borrowed")
    if (added_length := sum(len(text) - len(part.text) for part, text in new_texts)) > 0:
        repository.check_story_length(len(story.text) + added_length)
    for part, new_text in new_texts:
        version = part.selected_version
        # The title and the questions may contain a name that occurs only in other parts.
        written = replace(
            version.written,
            text=new_text,
            prompt=rename(version.written.prompt),
            title=rename(version.written.title),
            questions=tuple(
                Question(rename(question.text), rename(question.answer), rename(question.evidence))
                for question in version.written.questions
            ),
        )
        if written == version.written or part.author != story.owner:
            continue
        part.prompt, part.direction = rename(part.prompt), rename(part.direction)
        part.phrases = tuple(map(rename, part.phrases))
        part.glossary = {rename(phrase): value for phrase, value in part.glossary.items()}
        placements = repository.recompute_placements(new_text, part, story.language).phrases
        part.add_version(
            story.create_version(
                replace(written, phrases=placements),
                wish=rename(version.wish),
                typed_sentences=rename(version.user_text),
                **version.model_dump(include={"style", "options", "typed", "stopped"}),
            )
        )
    story.subject, story.custom_title = rename(story.subject), rename(story.custom_title)
    story.notes = rename(story.notes)[:MAX_NOTES_LENGTH]


def _get_names(story: StoredStory) -> list[str]:
    language = languages.get_language(story.language)
    return characters.find_character_names(f"{story.notes} {story.owner_text}".strip(), language)


def _send_prompt(kind: str, text: Text, story: StoredStory, context: HandlerContext) -> None:
    hint = context.t("ask-answer-private" if context.is_private else "ask-answer-group")
    prompt = InputPrompt(what=kind, name=VersionRef.from_story(story).key)
    send_input_prompt(context, prompt, join_text([text, hint], "\n\n"))


def _save_story_and_send_confirmation(
    story: StoredStory, text: Text, trigger_event: TriggerEvent, context: HandlerContext
) -> None:
    repository.save_story(story, context)
    context.records.delete(PendingInput)
    context.outbox.send_message(text, reply_to=get_trigger_message_id(trigger_event))
