"""Runs a `Writer`'s requests on the local models."""

from collections.abc import Callable, Sequence
from random import Random

from c2t.decoding import chat_tasks
from c2t.decoding.classic import decode_classic, decode_masked, decode_plain
from c2t.decoding.config import DecodingConfig
from c2t.decoding.model_calls import DecodingGenerator
from c2t.decoding.smooth.method import decode_smooth
from c2t.decoding.state import GenerationState
from c2t.engine.engine_pool import EnginePool
from c2t.engine.handle import GenerationHandle, TaskHandle
from c2t.engine.scheduler import estimate_token_cost
from c2t.models.loader import ModelLoader
from c2t.models.model_pair import ModelPair
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.models.tokenization.vocabulary import Vocabulary
from c2t.options import Options
from c2t.parsing.storyline import Storyline

DecodingMethod = Callable[[GenerationState], DecodingGenerator[None]]
METHODS: dict[str, DecodingMethod] = {
    "smooth": decode_smooth,
    "classic": decode_classic,
    "masked": decode_masked,
    "plain": decode_plain,
}
# The other methods are benchmark controls and skip the request classifier.
_SCREENED_METHODS = ("smooth", "classic")


class LocalBackend:
    """Runs requests on the local engines. Thread-safe. `Writer` documents the methods."""

    def __init__(self, loader: ModelLoader) -> None:
        self.settings = loader.settings
        self.device = str(loader.device)
        self.max_batch_size = loader.max_batch_size
        self._engine_pool = EnginePool(loader)

    def submit(
        self,
        storyline: Storyline,
        options: Options,
        language: str,
        seed: int,
        method: DecodingMethod | None = None,
        *,
        is_screened: bool = False,
    ) -> GenerationHandle:
        """Submit a request. `is_screened` skips the request classifier, if it has already run."""
        default_method, engine = METHODS[options.method], self._engine_pool.get(language)
        if options.planned:
            # Imported lazily: only `options.planned` needs it.
            from c2t.discourse.planning import planned_method

            default_method = planned_method.decode_planned
            engine = self._engine_pool.get(
                language,
                planned_method.load_planning_models(self.settings.get_model_names(language)[0]),
            )
        state = GenerationState(
            DecodingConfig(
                storyline,
                options,
                storyline.get_language(language),
                engine.pair.vocabulary,
                engine.pair.has_adapter,
                engine.pair.causal_lm.max_context_length,
                is_on_gpu=engine.pair.device.type != "cpu",
            ),
            Random(seed),
        )

        def decode() -> DecodingGenerator[None]:
            if not method and not is_screened and options.method in _SCREENED_METHODS:
                model_name = self.settings.get_model_names(language)[0]
                yield from chat_tasks.screen_request(
                    engine.pair.vocabulary, storyline, options.style, model_name
                )
            yield from (method or default_method)(state)

        handle, generator = GenerationHandle(state, seed), decode()
        self._engine_pool.submit(engine, handle, generator, estimate_token_cost(storyline, options))
        return handle

    def score_choices(
        self, messages: Sequence[ChatMessage], choices: Sequence[str], *, language: str
    ) -> list[float] | None:
        return self._run_chat_task(
            language, lambda vocabulary: chat_tasks.score_choices(vocabulary, messages, choices)
        )

    def complete(
        self, messages: Sequence[ChatMessage], *, language: str, max_tokens: int
    ) -> str | None:
        return self._run_chat_task(
            language,
            lambda vocabulary: chat_tasks.complete_greedily(vocabulary, messages, max_tokens),
        )

    def load(self, language: str) -> ModelPair:
        return self._engine_pool.get(language).pair

    def close(self) -> None:
        self._engine_pool.close()

    def _run_chat_task[T](
        self, language: str, create_generator: Callable[[Vocabulary], DecodingGenerator[T]]
    ) -> T | None:
        engine = self._engine_pool.get(language)
        if not engine.pair.vocabulary.chat_template:
            return None
        handle = TaskHandle[T]()
        generator = handle.capture_result(create_generator(engine.pair.vocabulary))
        self._engine_pool.submit(engine, handle, generator, estimated_cost=0)
        return handle.result()
