"""Converts rich messages and checklists to text messages, so that every handler can read them.

It works on raw JSON, so a block type that aiogram does not know is not an error.
"""

from typing import Any

_STRUCTURED_FIELDS = ("rich_message", "checklist")
# The fields of a block or of rich text that contain visible text, in display order.
_CONTENT_FIELDS = ("summary", "text", "alternative_text", "expression", "caption", "credit")


def convert_to_text_message(message: dict[str, Any]) -> None:
    """Convert rich content in `message` and its `reply_to_message` to a `text` field."""
    if replied := message.get("reply_to_message"):
        convert_to_text_message(replied)
    if checklist := message.get("checklist"):
        tasks = [f"- {task['text']}" for task in checklist["tasks"]]
        text = "\n".join([f"{checklist['title'].rstrip(':')}:", *tasks])
    elif rich_message := message.get("rich_message"):
        text = _render_blocks(rich_message["blocks"])
    else:
        return
    if text.strip():
        message["text"] = text.strip()
        for field in _STRUCTURED_FIELDS:
            message.pop(field, None)


def _render_blocks(blocks: list[dict[str, Any]]) -> str:
    return "\n".join(filter(None, map(_render_block, blocks)))


def _render_block(block: dict[str, Any]) -> str:
    lines = [
        _render_rich_text(block),
        _render_blocks(block.get("blocks", [])),
        *(f"- {_render_block(item)}" for item in block.get("items", [])),
        *("\t".join(map(_render_rich_text, row)) for row in block.get("cells", [])),
    ]
    return "\n".join(filter(None, lines))


def _render_rich_text(node: Any) -> str:
    match node:
        case list():
            return "".join(map(_render_rich_text, node))
        case dict():
            return " ".join(
                _render_rich_text(node[field]) for field in _CONTENT_FIELDS if field in node
            )
    return node or ""
