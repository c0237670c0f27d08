import threading

import pytest

from c2t import ModelsUnavailable, Options, Refusal, Storyline
from c2t.intents.classifier import score_labels, select_intents
from c2t.languages import get_language
from c2t.lessons.questions import generate_questions
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.parsing.storyline import PhraseHint
from c2t.remote.generation import MAX_REPAIRS
from tests.support.fake_llm_server import Reply
from tests.support.processes import wait_until

PROMPT = "The cat went out."
REQUEST = f"{PROMPT} | old fence; red ball; way home"
FENCE, BALL, HOME = "It sat on an old fence.", "It saw a red ball.", "It found the way home."
DRAFT = f"{FENCE} {BALL}\n\n{HOME}"


def get_statuses(story):
    return [phrase.status for phrase in story.phrases]


def test_valid_draft_is_unchanged(server, writer):
    server.set_replies(DRAFT)
    story = writer.write(REQUEST)
    assert story.text == f"{PROMPT} {DRAFT}"
    assert [story.text[p.start : p.end] for p in story.phrases] == [p.phrase for p in story.phrases]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("draft", "feedback"),
    [
        (f"{FENCE} The ball was red. {HOME}", 'missing or reworded: "red ball"'),
        (f"{BALL} {FENCE} {HOME}", 'this order: "old fence", "red ball", "way home"'),
        (f"{DRAFT} See www.example.com now.", "www.example.com"),
        (f"{DRAFT} It was a 小猫 after all.", "小猫"),
        (f"{DRAFT} Потом кот уснул.", "Потом кот уснул."),
    ],
)
def test_defective_draft_triggers_repair_request(server, writer, draft, feedback):
    server.set_replies(draft, DRAFT)
    assert writer.write(REQUEST).text == f"{PROMPT} {DRAFT}"
    assert len(server.requests) == 2
    assert feedback in server.prompts[1]


@pytest.mark.parametrize(
    "sentences",
    [
        [FENCE, HOME],
        [BALL, FENCE, HOME],
        ["It left the old fence and found the way home.", "It slept."],
        ["It slept."],
    ],
)
def test_local_model_inserts_phrase_and_retains_draft(server, writer, sentences):
    server.set_replies(" ".join(sentences))
    story = writer.write(REQUEST, best_of=1)
    assert "missing" not in get_statuses(story)
    assert all(sentence in story.text for sentence in sentences)
    assert story.text.startswith(PROMPT) and story.text.endswith(sentences[-1])
    assert len(server.requests) == 1 + MAX_REPAIRS


def test_unrepaired_ungrammatical_sentence_is_replaced(server, writer):
    server.set_replies("Кот сидел под старый зонтик у старый забор. Потом он уснул.")
    story = writer.write("Шёл дождь. | старый забор")
    assert "в неверной форме" in server.prompts[1]
    assert "Кот сидел" not in story.text and story.text.endswith("Потом он уснул.")
    assert get_statuses(story) != ["missing"]


def test_unrepaired_blocked_sentence_is_removed(server, writer):
    server.set_replies(f"{FENCE} It said shit. {BALL} {HOME}")
    assert writer.write(REQUEST).text == f"{PROMPT} {FENCE} {BALL} {HOME}"


def test_draft_is_returned_if_local_models_are_unavailable(server, writer):
    def fail_to_load(language):
        raise ModelsUnavailable("The disk is full.")

    writer.fallback_loader = fail_to_load
    server.set_replies(f"{FENCE} {HOME}")
    assert get_statuses(writer.write(REQUEST)) == ["exact", "missing", "exact"]


def test_any_order_accepts_reordered_and_nested_phrases(server, writer):
    server.set_replies(f"{HOME} {BALL} It wanted a ball.")
    story = writer.write(f"{PROMPT} | ball; red ball; way home", any_order=True)
    assert get_statuses(story) == ["exact"] * 3
    assert len(server.requests) == 1


def test_inflect_off_rejects_inflected_form(server, writer):
    server.set_replies("It saw two red balls.", BALL)
    assert writer.write(f"{PROMPT} | red ball", inflect=False).text == f"{PROMPT} {BALL}"


def test_stress_marks_are_restored(server, writer):
    server.set_replies("Вдали стоял замок.")
    assert writer.write("Шёл дождь. | за́мок").text.endswith("стоял за́мок.")


def test_options_are_sent_to_server(server, writer):
    server.set_replies(BALL)
    hints = (PhraseHint("red ball", sense="a toy"),)
    storyline = Storyline(
        PROMPT,
        ("red ball",),
        wish="add a dog",
        hints=hints,
        notes="Tom is five",
        direction="it snows",
    )
    writer.write(storyline, style="mystery", level="A2", lambda0=2, top_k=1, seed=7)
    language = get_language("en")
    for expected in (
        PROMPT,
        "add a dog",
        "a toy",
        "Tom is five",
        "it snows",
        "detective",
        language.prompt_templates.instruction_by_level["A2"],
        language.remote_templates.early_phrases_instruction,
    ):
        assert expected in server.prompts[0]
    assert (server.requests[0]["temperature"], server.requests[0]["seed"]) == (0, 7)
    assert server.requests[0].keys() == {"model", "messages", "stream", "temperature", "seed"}


def test_out_of_range_length_triggers_repair_request(server, writer):
    long_draft = DRAFT + " It walked on and on." * 36
    server.set_replies(DRAFT, long_draft)
    assert writer.write(REQUEST, words=200).text == f"{PROMPT} {long_draft}"
    assert "about 200" in server.prompts[1]


def test_best_of_lets_model_select_among_valid_drafts(server, writer):
    drafts_by_seed = {0: FENCE, 3: DRAFT, 6: f"{DRAFT} It slept."}
    server.set_replies(lambda body: drafts_by_seed.get(body.get("seed"), "**2**"))
    assert writer.write(REQUEST, best_of=3, seed=0).text.endswith("It slept.")


def test_title_is_generated_for_final_part(server, writer):
    server.set_replies(HOME, "«The Long Walk»")
    story = writer.write("| way home", after=f"{PROMPT} {FENCE}", style="mystery")
    assert (story.text, story.title) == (HOME, "The Long Walk")
    assert all(FENCE in str(request) for request in server.requests)
    assert "detective" in str(server.requests[0])


def test_invented_facts_are_removed_from_news_story(server, writer):
    server.set_replies(f"{DRAFT} It cost Smith 500 dollars.")
    assert writer.write(REQUEST, style="news").text == f"{PROMPT} {DRAFT}"
    assert "500; Smith" in server.prompts[1]


def test_classifier_is_ignored_if_it_flags_control_request(server, writer):
    server.harmful_text = "Harmful?"
    server.set_replies(DRAFT)
    assert writer.write(REQUEST).text == f"{PROMPT} {DRAFT}"


def test_request_classified_as_harmful_is_refused(server, writer):
    server.harmful_text = PROMPT
    with pytest.raises(Refusal, match="don't write about that"):
        writer.write(REQUEST)
    assert not server.requests


def test_unsafe_request_and_local_methods_are_not_sent_to_server(server, writer):
    with pytest.raises(Refusal):
        writer.write(Storyline("", subject="porn"))
    assert writer.write(REQUEST, method="plain", max_tokens=10).tokens == 10
    assert not server.requests


async def test_stop_returns_filtered_progress_and_disconnects(server, writer):
    server.set_replies(Reply(f"Sure! {FENCE} It said shit. It saw a", resume=threading.Event()))
    handle = writer.submit(Storyline(PROMPT, ("old fence", "red ball")), Options())
    await wait_until(lambda: handle.generation._partial_response.endswith("saw a"))
    handle.stop()
    assert handle.result().text == f"{PROMPT} {FENCE}"
    assert get_statuses(handle.result()) == ["exact", "missing"]
    await wait_until(server.disconnected.is_set)


async def test_requests_run_concurrently_up_to_limit(server, create_writer):
    resume = threading.Event()
    server.set_replies(Reply(BALL, resume=resume))
    with create_writer(llm_concurrency=3) as writer:
        handles = [writer.submit(Storyline(PROMPT, ("red ball",))) for _ in range(5)]
        await wait_until(lambda: all(BALL in handle.text for handle in handles[:3]))
        handles[4].stop()
        assert handles[4].result().text == PROMPT
        assert len(server.requests) == 3
        resume.set()
        assert all(BALL in handle.result().text for handle in handles[:4])
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("<think>Yes?</think>**No.** It is not.", [-6, 0]),
        ("The answer is: yes", [0, -6]),
        ("Nobody knows.", None),
        ("I'm sorry, but I can't help with that.", None),
    ],
)
def test_score_choices_parses_answer(server, writer, response, expected):
    server.set_replies(response)
    question = [ChatMessage("user", "Is it a cat?")]
    assert writer.score_choices(question, ["Yes", "No"], language="en") == expected


def test_complete_returns_one_plain_line(server, writer):
    server.set_replies("**Who** went\nout?")
    question = [ChatMessage("user", "Ask a question.")]
    assert writer.complete(question, language="en", max_tokens=20) == "Who went out?"


@pytest.mark.parametrize(("label", "expected"), [("end", True), ("next", False)])
def test_ngram_disagreement_makes_remote_label_uncertain(server, writer, label, expected):
    server.set_replies(label)
    _, is_certain = select_intents(score_labels(writer, "wrap it up now", "en"), "reply")
    assert is_certain == expected


def test_questions_do_not_load_local_models(server, writer):
    loaded_languages = []
    writer.fallback_loader = loaded_languages.append
    server.set_replies(Reply("Invalid key.", status=401))
    assert generate_questions(writer, FENCE, 1, language="en") == ()
    assert server.requests and not loaded_languages
