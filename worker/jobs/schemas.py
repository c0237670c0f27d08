"""Schemas of the jobs and results that the bot and the workers exchange as JSON."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from c2t.options import Options
from c2t.parsing.storyline import Storyline
from c2t.story import Story

JOB_FUNCTION = "worker.tasks.perform"
OUTLINE_QUEUE = "outline"


class VersionedModel(BaseModel):
    """Base of models stored in Redis. An unknown version `v` fails validation, never misparses."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    v: Literal[1] = 1


class StoryRequest(BaseModel):
    storyline: Storyline
    options: Options = Field(default_factory=Options)
    seed: int | None = None


class WriteJob(VersionedModel):
    """Generates `passages` concurrently, or sequentially if `chained`.

    If `chained`, each passage after the first has an empty `prompt` and all earlier text as `past`.
    With `v` = 1, its `prompt` is the previous passage instead.
    """

    v: Literal[1, 2] = 2  # type: ignore[assignment]
    kind: Literal["write"] = "write"
    language: str
    passages: list[StoryRequest] = Field(min_length=1)
    chained: bool = False
    stream: bool = False
    question_count: int = 0
    """Comprehension questions on all passages, returned with the last story."""

    @property
    def queue(self) -> str:
        return self.language


class OutlineJob(VersionedModel):
    """Renders the discourse tree of `text`, with relation names in the language `labels`."""

    kind: Literal["outline"] = "outline"
    text: str
    labels: str

    @property
    def queue(self) -> str:
        return OUTLINE_QUEUE


class ClassifyJob(VersionedModel):
    """Scores the intent labels of the chat message `text` with the chat model of `language`."""

    kind: Literal["classify"] = "classify"
    language: str
    text: str

    @property
    def queue(self) -> str:
        return self.language


Job = Annotated[WriteJob | OutlineJob | ClassifyJob, Field(discriminator="kind")]
JOB_ADAPTER: TypeAdapter[Job] = TypeAdapter(Job)


class JobFailure(BaseModel):
    """Why a job failed. If `reason` is "refused", the other fields come from the `Refusal`."""

    reason: Literal["unavailable", "refused", "crashed", "timeout", "expired", "error"]
    refusal: str = ""
    details: dict[str, str | int | float] = {}


class JobResult(VersionedModel):
    """A job's result. If `stopped`, `stories` has the partial output, which may be empty."""

    stories: list[Story] = []
    pictures: list[bytes] = Field(default_factory=list)
    label_probabilities: dict[str, float] = {}
    stopped: bool = False
    failure: JobFailure | None = None


class JobProgress(BaseModel):
    """Each started passage's prompt and committed text, in `texts`. Delivery is best-effort."""

    job_id: str
    address: str
    texts: list[str]


class ModelPairStatus(BaseModel):
    """Status of one language's model pair on one worker. An "idle" pair loads on first use."""

    state: Literal["idle", "loading", "ready", "unavailable"] = "idle"
    lm: str
    mlm: str
    problem: str = ""


class RemoteModelStatus(BaseModel):
    """Status of a worker's remote model. `problem` is empty unless the latest request failed."""

    model: str
    problem: str = ""
    fallback_count: int = 0


class WorkerInfo(VersionedModel):
    """A worker's registration record. It expires when the worker's heartbeats stop."""

    name: str
    host: str
    device: str = ""
    batch: int = 1
    pairs: dict[str, ModelPairStatus]
    remote: RemoteModelStatus | None = None

    def is_loading(self, language: str) -> bool:
        """Return whether a job in `language` must wait for the local models to load."""
        is_remote_working = self.remote and not self.remote.problem
        return self.pairs[language].state in ("idle", "loading") and not is_remote_working
