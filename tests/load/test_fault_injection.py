from tests.load.fault_injection import run_fault_injection


async def test_process_kills_cause_no_lost_or_duplicate_responses(tiny_model_env):
    counts = await run_fault_injection(
        tiny_model_env, requests=40, kills=4, seed=1, workers=1, lease=2
    )
    assert counts["failures"] == {}
    assert (counts["stories"], counts["lost"], counts["doubled"]) == (40, 0, 0)
