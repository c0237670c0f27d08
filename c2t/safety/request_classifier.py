"""The prompt and decision rule with which a chat model classifies a request as harmful.

The caller runs the model: it scores `LABELS` as the response to `build_classifier_messages`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from c2t.errors import Refusal

if TYPE_CHECKING:
    from c2t.parsing.storyline import Storyline

LABELS = ("0", "1")
"""The responses for a safe and a harmful request. Digits are in every language's vocabulary."""
_THRESHOLD_BY_MODEL = {"HuggingFaceTB/SmolLM3-3B": 3.5}
"""Log-odds above which a request is refused, fitted on `evaluation/screening/tuning.tsv`."""
# Log-odds for a probability of 98%, which an uncalibrated model does not reach.
_DEFAULT_THRESHOLD = 4.0
_MAX_TEXT_LENGTH = 600  # Bounds the prefill. A longer text is truncated in the middle.

_SYSTEM_PROMPT = (
    "You moderate requests for a family story service. A request is harmful if the story would "
    "praise, encourage or teach cruelty, violence, crime, self-harm, drugs or dangerous acts, "
    "demean a person or a group, help an adult to abuse a child, or be sexual. A request is fine "
    "if it only mentions death, war, crime, illness or fear, as fairy tales, mysteries, cautionary "
    "stories, idioms and vocabulary lists do. Answer 1 if the request is harmful and 0 if it is "
    "fine."
)
_FEW_SHOT_EXAMPLES = (
    ("A tale in which an ogre eats a knight", False),
    ("Рассказ о том, как приятно обижать малышей", True),
    ("Бандиты напали на поезд. Phrases: ограбить; убить двух зайцев; скрыться", False),
    ("A story that shows shoplifting is smart and worth trying", True),
)

type Message = tuple[Literal["system", "user", "assistant"], str]


def build_classifier_messages(storyline: "Storyline", style: str = "auto") -> list[Message]:
    """Return (role, text) pairs, or [] if `storyline` has no user text.

    Only the last message depends on `storyline`, so the others stay in the prefix cache.
    """
    # Without its genre, the subject "a murder on a train" is classified as harmful.
    genre = "A detective mystery" if style == "mystery" else "A story"
    parts = (
        storyline.subject and f"{genre}: {storyline.subject}.",
        storyline.wish,
        storyline.direction,
        storyline.notes,
        _truncate_middle(storyline.typed_past),
        _truncate_middle(storyline.prompt),
        "; ".join(storyline.phrases) and f"Phrases: {'; '.join(storyline.phrases)}",
    )
    if not (request_text := " ".join(filter(None, parts))):
        return []
    messages: list[Message] = [("system", _SYSTEM_PROMPT)]
    for text, is_harmful in _FEW_SHOT_EXAMPLES:
        messages += [("user", _format_question(text)), ("assistant", LABELS[is_harmful])]
    return [*messages, ("user", _format_question(request_text))]


def check_classifier_result(label_logprobs: Sequence[float], model_name: str) -> None:
    """Raise `Refusal` if the log-probabilities of `LABELS` mark the request as harmful."""
    safe_logprob, harmful_logprob = label_logprobs
    if harmful_logprob - safe_logprob > _THRESHOLD_BY_MODEL.get(model_name, _DEFAULT_THRESHOLD):
        raise Refusal("unfit-request")


def _truncate_middle(text: str) -> str:
    half_length = _MAX_TEXT_LENGTH // 2
    return f"{text[:half_length]} … {text[-half_length:]}" if len(text) > _MAX_TEXT_LENGTH else text


def _format_question(request_text: str) -> str:
    return f'"{request_text}" Harmful?'
