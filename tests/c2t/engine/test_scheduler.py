import pytest

from c2t import Options
from c2t.engine.scheduler import Scheduler, TokenUsage, estimate_token_cost
from c2t.parsing.storyline import Storyline

BASELINE_COST = estimate_token_cost(Storyline("It rained.", ("old fence",) * 4), Options())
MAX_COST = estimate_token_cost(Storyline("a " * 2048, ("b" * 50,) * 20), Options(max_tokens=600))
# A step costs one unit per row, plus three units to load the weights from memory.
ROWS_PER_STEP, WEIGHT_LOAD_COST = 5, 3


def simulate_round(scheduler, *engines):
    scheduler.begin_round([request for requests in engines for request in requests])
    cost = 0
    for requests in engines:
        running = [request for request, budget in scheduler.schedule(requests, 8).items() if budget]
        for request in running:
            scheduler.record_usage(request, ROWS_PER_STEP)
        cost += WEIGHT_LOAD_COST * bool(running) + ROWS_PER_STEP * len(running)
    return cost


@pytest.mark.parametrize("same_language", [True, False])
def test_small_request_latency_less_than_doubles_under_large_requests(same_language):
    scheduler, large = Scheduler(), [TokenUsage(estimated_cost=MAX_COST) for _ in range(8)]
    assert simulate_round(scheduler, large) == WEIGHT_LOAD_COST + 8 * ROWS_PER_STEP
    small = TokenUsage(estimated_cost=BASELINE_COST)
    engines = [[*large, small]] if same_language else [large, [small]]
    cost = sum(simulate_round(scheduler, *engines) for _ in range(90))
    assert small.processed_tokens == 90 * ROWS_PER_STEP
    assert cost < 2 * 90 * (WEIGHT_LOAD_COST + ROWS_PER_STEP)


def test_request_exceeding_estimated_cost_is_deprioritized():
    scheduler, underestimated, small = (
        Scheduler(),
        TokenUsage(processed_tokens=MAX_COST),
        TokenUsage(estimated_cost=BASELINE_COST),
    )
    for _ in range(20):
        simulate_round(scheduler, [underestimated, small])
    assert underestimated.processed_tokens - MAX_COST <= small.processed_tokens / 2


def test_large_request_is_not_starved_by_small_requests():
    scheduler, large = Scheduler(), TokenUsage(estimated_cost=MAX_COST)
    for _ in range(100):
        simulate_round(
            scheduler, [large, *(TokenUsage(estimated_cost=BASELINE_COST) for _ in range(20))]
        )
    assert large.processed_tokens > 50 * ROWS_PER_STEP
