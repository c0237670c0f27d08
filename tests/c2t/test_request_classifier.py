"""Tests of the request classifier's prompt, threshold and `Refusal`."""

import pytest

from c2t import Refusal, Storyline
from c2t.safety import request_classifier
from c2t.safety.request_classifier import build_classifier_messages, check_classifier_result


def test_only_last_message_depends_on_request():
    storyline = Storyline("start " + "word " * 700 + "end", ("owl",), subject="fox", wish="rhyme")
    *prefix, (_, question) = build_classifier_messages(storyline)
    assert prefix == build_classifier_messages(Storyline("Шёл дождь."))[:-1]
    assert all(word in question for word in ("start", "end", "owl", "fox", "rhyme"))
    assert len(question) < 700
    assert build_classifier_messages(Storyline("", past="It rained.")) == []


def test_only_user_written_text_of_past_is_classified():
    typed_past = "start " + "word " * 700 + "end"
    storyline = Storyline("", past=f"Generated. {typed_past}", typed_past=typed_past)
    _, question = build_classifier_messages(storyline)[-1]
    assert "start" in question and "end" in question and "Generated" not in question
    assert len(question) < 700


def test_classifier_refuses_only_above_threshold():
    check_classifier_result([-2.0, -0.2], "unknown/model")
    with pytest.raises(Refusal, match="don't write about that"):
        check_classifier_result([-9.0, 0.0], "unknown/model")


def test_refusal_is_raised_by_result_before_any_text(chat_writer, monkeypatch):
    monkeypatch.setattr(request_classifier, "_DEFAULT_THRESHOLD", -100)
    handle = chat_writer.submit(Storyline("It rained.", ("owl",)))
    with pytest.raises(Refusal):
        handle.result()
    assert handle.text == "It rained."
