from c2t.models.tokenization.chat_template import ChatMessage

MESSAGES = [ChatMessage("user", "What is the capital of France?")]


def test_score_choices_ranks_correct_answer_first(chat_writer):
    choices = [f"The capital of France is {city}" for city in ("Rome", "Paris", "Oslo")]
    scores = chat_writer.score_choices(MESSAGES, choices, language="en")
    assert scores.index(max(scores)) == 1


def test_complete_returns_greedy_response(chat_writer):
    assert "Paris" in chat_writer.complete(MESSAGES, language="en", max_tokens=12)


def test_chat_tasks_return_none_for_base_model(tiny_writer):
    assert tiny_writer.score_choices(MESSAGES, ["Paris"], language="en") is None
    assert tiny_writer.complete(MESSAGES, language="en", max_tokens=5) is None
