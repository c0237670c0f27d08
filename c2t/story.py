"""Generation results: the story and the placement of each phrase."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

PlacementStatus = Literal["exact", "inflected", "missing"]


@dataclass(frozen=True, slots=True)
class Placement:
    """A phrase's location in `Story.text`, as code point offsets.

    The status `exact` ignores letter case, ё and stress marks. `forced` means that the phrase was
    force-inserted because the token budget ran out.
    """

    phrase: str
    status: PlacementStatus
    forced: bool = False
    start: int | None = None
    end: int | None = None
    gaps: tuple[tuple[int, int], ...] = ()
    """Spans of generated words inside the phrase, including spaces: "pulled[ his ]leg"."""

    @property
    def spans(self) -> tuple[tuple[int, int], ...]:
        """The range from `start` to `end` without `gaps`. These spans are rendered in bold."""
        if self.start is None or self.end is None:
            return ()
        offsets = [self.start, *(offset for gap in self.gaps for offset in gap), self.end]
        return tuple(zip(offsets[::2], offsets[1::2], strict=True))

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value != ()}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Placement":
        placement = cls(**data)
        return replace(placement, gaps=tuple((start, end) for start, end in placement.gaps))


@dataclass(frozen=True, slots=True)
class Question:
    """A comprehension question. `evidence` is the sentence of the text that contains `answer`."""

    text: str
    answer: str
    evidence: str


@dataclass(frozen=True, slots=True)
class Story:
    """`text` is the prompt plus the continuation; `tokens` counts only the continuation."""

    prompt: str
    text: str
    seed: int
    tokens: int
    seconds: float
    phrases: tuple[Placement, ...]
    title: str = ""
    """Empty unless `Storyline.titled` is set and the causal LM is a chat model."""
    questions: tuple[Question, ...] = ()

    @property
    def continuation(self) -> str:
        return self.text[len(self.prompt) :]

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self) | {"phrases": [phrase.to_dict() for phrase in self.phrases]}
        questions = fields.pop("questions")
        return fields | ({"questions": list(questions)} if questions else {})

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Story":
        fields = dict(data)
        fields["phrases"] = tuple(map(Placement.from_dict, data["phrases"]))
        fields["questions"] = tuple(Question(**item) for item in data.get("questions", ()))
        return cls(**fields)


def join_parts(texts: Iterable[str]) -> str:
    """Return the text of a multipart story: one paragraph per non-empty part."""
    return "\n\n".join(filter(None, texts))
