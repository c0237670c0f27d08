"""Deletes stories, and an author's parts in forks. A story is deleted by its own chat's handler."""

from bot.features.stories import repository
from bot.framework.context import HandlerContext
from bot.framework.events import DeleteChatUserData, InternalEvent
from bot.framework.router import FeatureRouter
from bot.storage.stories import StoredRequest, StoredStory, StoryForkReference, list_story_keys

router = FeatureRouter("story-deletion")


class DeleteStory(InternalEvent, stored_as="DeleteStory"):
    """Sent to the chat of `story_id` when its owner deletes it from another chat."""

    story_id: str


class RemoveAuthorParts(InternalEvent, stored_as="TakeBack"):
    """Sent to the chat of `story_id`, which contains parts by `user_id`, on that user's /forget."""

    user_id: int
    story_id: str


async def delete_story(story_id: str, chat_id: int, owner_id: int, context: HandlerContext) -> None:
    """Delete a story of any chat. It is removed from the list of `owner_id` immediately."""
    if chat_id == context.chat_id:
        await handle_delete_story(DeleteStory(story_id=story_id), context)
        return
    for model in (StoredStory, StoredRequest):
        context.records.remove_from_index(model, story_id, owner_user_id=owner_id, chat_id=chat_id)
    context.emit_event(DeleteStory(story_id=story_id), chat_id=chat_id)


@router.on_event(DeleteStory)
async def handle_delete_story(event: DeleteStory, context: HandlerContext) -> None:
    if not (story := await repository.find_story(event.story_id, context.chat_id, context)):
        return
    if story.job_id:
        context.jobs.stop_job(story.job_id)
    context.records.delete(StoredStory, story.id, owner_user_id=story.owner)
    # The first release stored the story on its request record, so delete that too.
    context.records.delete(StoredRequest, story.id)
    for author_id in story.source_author_ids:
        _delete_fork_reference(story.id, author_id, context)
    context.request_compaction()


@router.on_event(DeleteChatUserData)
async def handle_delete_chat_user_data(event: DeleteChatUserData, context: HandlerContext) -> None:
    records, user_id = context.records, event.user_id
    for chat_id, story_id in await list_story_keys(records, user_id):
        if chat_id == context.chat_id:
            await delete_story(story_id, chat_id, user_id, context)
    for chat_id, name in await records.list_user_records(StoryForkReference, owner_user_id=user_id):
        if chat_id == context.chat_id and (fork := await records.load(StoryForkReference, name)):
            await handle_remove_author_parts(
                RemoveAuthorParts(user_id=user_id, story_id=fork.story_id), context
            )


@router.on_event(RemoveAuthorParts)
async def handle_remove_author_parts(event: RemoveAuthorParts, context: HandlerContext) -> None:
    if not (story := await context.records.load(StoredStory, event.story_id)):
        return
    story.remove_author_parts(event.user_id)
    _delete_fork_reference(story.id, event.user_id, context)
    if not story.parts:
        await delete_story(story.id, context.chat_id, story.owner, context)
        return
    if story.job_id:  # The job's payload contains the removed parts.
        context.jobs.stop_job(story.job_id)
    story.save(context.records, is_most_recent=False)
    context.request_compaction()


def _delete_fork_reference(story_id: str, author_id: int, context: HandlerContext) -> None:
    name = StoryForkReference.build_name(story_id, author_id)
    context.records.delete(StoryForkReference, name, owner_user_id=author_id)
