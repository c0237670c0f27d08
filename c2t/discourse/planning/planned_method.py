"""Decoding for the `planned` option, which combines the two papers.

The loop samples a plan, assigns phrases to its leaves and generates the leaves.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, cast

from transformers import GPT2LMHeadModel, PreTrainedModel

from c2t.decoding.model_calls import DecodingGenerator
from c2t.decoding.smooth.base_model.phrase_schedule import get_phrase_interval
from c2t.decoding.smooth.base_model.targets import SentenceEndTarget
from c2t.decoding.smooth.chat_model.method import decode_with_chat_model
from c2t.decoding.state import GenerationState
from c2t.discourse import weights
from c2t.discourse.planning import adapter_filler, base_filler, chat_filler
from c2t.discourse.planning.adapter import Adapter
from c2t.discourse.planning.connectives import get_unsupported_labels
from c2t.discourse.planning.leaves import MEAN_LEAF_TOKENS, PhraseAssignment
from c2t.discourse.planning.plan import Plan
from c2t.discourse.planning.planner import PlannerInput, load_pretrained_planner
from c2t.models import precision

LeafFiller = Callable[[GenerationState, PhraseAssignment], DecodingGenerator[list[int]]]


class FilledPlan(NamedTuple):
    plan: Plan
    leaf_offsets: list[int]  # Character offset of each leaf in the generated text.


def load_planning_models(lm: str) -> precision.WeightPatch | None:
    """Load the planner, and return the adapter's weight patch if it was trained for `lm`."""
    load_pretrained_planner()
    return _get_adapter_patch(lm)


def decode_planned(state: GenerationState) -> DecodingGenerator[None]:
    yield from sample_and_fill_plans(
        state, adapter_filler.fill_plan if state.config.has_adapter else fill_plan_with_connectives
    )


def fill_plan_with_connectives(
    state: GenerationState, assignment: PhraseAssignment
) -> DecodingGenerator[list[int]]:
    fill_leaves = chat_filler.fill_plan if state.has_chat_prompt else base_filler.fill_plan
    return fill_leaves(state, assignment)


def sample_and_fill_plans(
    state: GenerationState, fill_leaves: LeafFiller
) -> DecodingGenerator[list[FilledPlan]]:
    storyline, max_tokens = state.config.storyline, state.config.options.max_tokens
    stride = max(1.0, get_phrase_interval(state) / MEAN_LEAF_TOKENS)
    # Keys are leaf indices counted across all of the story's plans.
    phrase_index_by_story_leaf = {
        int(stride * (index + 1) - 0.5): index for index in range(len(storyline.phrases))
    }
    filled_plans: list[FilledPlan] = []
    leaf_count, excluded_labels = 0, get_unsupported_labels(state.config.language.code)
    if state.has_chat_prompt:
        excluded_labels |= chat_filler.EXCLUDED_LABELS
    # A final sentence reserves two leaves of the budget.
    has_final_sentence = state.has_chat_prompt and storyline.ends
    while True:
        remaining_tokens = max_tokens - state.count_generated_tokens(state.sequence)
        leaf_budget = round(remaining_tokens / MEAN_LEAF_TOKENS) - 2 * has_final_sentence
        required_leaves = max(phrase_index_by_story_leaf, default=0) + 1 - leaf_count
        # The `leaf_count` limit terminates the loop if the model generates only empty leaves.
        if required_leaves <= 0 and (leaf_budget < 2 or leaf_count >= max_tokens):
            break
        previous_symbols = filled_plans[-1].plan.symbols if filled_plans else ()
        plan = load_pretrained_planner().sample(
            PlannerInput(state.sequence.text, previous_symbols),
            state.random,
            excluded_labels,
            max(leaf_budget, required_leaves),
        )
        phrase_index_by_leaf = {
            index: phrase_index_by_story_leaf[leaf_count + index]
            for index in range(len(plan))
            if leaf_count + index in phrase_index_by_story_leaf
        }
        assignment = PhraseAssignment(state, plan, phrase_index_by_leaf)
        filled_plans.append(FilledPlan(plan, (yield from fill_leaves(state, assignment))))
        leaf_count += len(plan)
    if has_final_sentence:
        yield from decode_with_chat_model(state)
    state.sequence = SentenceEndTarget(state).force_insertion(state.sequence)
    return filled_plans


@cache
def _get_adapter_patch(lm: str) -> precision.WeightPatch | None:
    _, metadata = weights.load_checkpoint(weights.ADAPTER_PATH, Adapter)
    if lm not in (metadata["lm"], metadata["lm"].rpartition("/")[2]):
        return None

    def merge_adapter(model: PreTrainedModel) -> None:
        gpt2 = cast(GPT2LMHeadModel, model)
        Adapter.load(weights.ADAPTER_PATH, gpt2).merge_into(gpt2)

    checksum = hashlib.sha256(weights.ADAPTER_PATH.read_bytes()).hexdigest()
    return precision.WeightPatch(checksum, merge_adapter)
