import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from c2t import Options, PhraseHint, Placement, Refusal, Story, Storyline
from c2t.multipart import generate_multipart_story
from c2t.parsing import (
    AmbiguousRequest,
    IncompleteRequest,
    MultipartRequest,
    ParsedRequest,
    SmallTalk,
    UnsupportedLanguage,
    detect_storyline_language,
    parse_message,
    parse_phrase_reply,
    parse_request,
    parse_revision_request,
)
from c2t.parsing.replies import parse_as_revision


def unwrap_request(result):
    return result.request if isinstance(result, IncompleteRequest) else result


def parse_table(table):
    return [[cell.strip() for cell in line.split("¶")] for line in table.strip().splitlines()]


def test_parser_matches_reference_instructions(reference_data_directory):
    for line in (
        (reference_data_directory / "storylines/spoken-requests.jsonl")
        .read_text("utf-8")
        .splitlines()
    ):
        case = json.loads(line)
        result = parse_message(case["typed"])
        if "phrases" in case:
            request = unwrap_request(result)
            assert isinstance(result, ParsedRequest if case["phrases"] else IncompleteRequest)
            assert replace(request.storyline, hints=()) == Storyline(
                case["prompt"], tuple(case["phrases"]), subject=case.get("about", "")
            )
            assert (request.style, request.language) == (case.get("style", ""), case["language"])
        elif "language" in case:
            assert result == UnsupportedLanguage(case["language"])
        else:
            assert isinstance(result, SmallTalk)


@pytest.mark.parametrize(
    ("raw_text", "subject", "style", "phrases"),
    parse_table("""
    Can you write me a story about friends using these words: lend, owe? ¶ friends ¶ ¶ lend; owe
    Make up a fairy tale with the words "elf", "fog" and "ice cream" ¶ ¶ tale ¶ elf; fog; ice cream
    hi, a detective story that includes key, inn, and fog. Thanks! ¶ ¶ mystery ¶ key; inn; fog
    write a story with banana, trombone and Tuesday ¶ ¶ ¶ banana; trombone; Tuesday
    write a story about a girl with long, red hair ¶ a girl with long, red hair ¶ ¶
    write a story about a funny cat: milk, roof ¶ a funny cat ¶ ¶ milk; roof
    Using the words fig, plum, write a sci-fi story about robots ¶ robots ¶ scifi ¶ fig; plum
    write a story with the words fig, plum about a farmer ¶ a farmer ¶ ¶ fig; plum
    write a text using the words care about, go on, please ¶ ¶ ¶ care about; go on
    write a text with the words hello, sorry, please ¶ ¶ ¶ hello; sorry; please
    I teach. Write an easy text using: go out, give sth. up ¶ ¶ simple ¶ go out; give sth. up
    write a story using the words cat dog bird ¶ ¶ ¶ cat; dog; bird
    tell me a story about a bunny for bedtime ¶ a bunny ¶ bedtime ¶
    Write a news report about a pig | mayor; balloon ¶ a pig ¶ news ¶ mayor; balloon
    Напиши, пожалуйста, смешной рассказ о школе, используя слова: мел ¶ о школе ¶ funny ¶ мел
    Придумай сказку на ночь про ежа со словами луна и плед ¶ про ежа ¶ bedtime ¶ луна; плед
    привет! сочини детектив, в котором есть слова ключ, полночь ¶ ¶ mystery ¶ ключ; полночь
    Составь предложения с фразеологизмами: бить баклуши, как снег ¶ ¶ ¶ бить баклуши; как снег
    хочу историю про лес. Слова: туман, сова ¶ про лес ¶ ¶ туман; сова
    напиши сказку со словами банан, вторник про кота ¶ про кота ¶ tale ¶ банан; вторник
    напиши о коте ¶ о коте ¶ ¶
    """),
)
def test_instruction_yields_subject_style_and_phrases(raw_text, subject, style, phrases):
    request = unwrap_request(parse_message(raw_text))
    storyline = request.storyline
    assert (storyline.prompt, storyline.subject, request.style) == ("", subject, style)
    assert "; ".join(storyline.phrases) == phrases


@pytest.mark.parametrize(
    "raw_text",
    [
        'Write a story that begins with "It rained." and uses the words owl, key',
        "Continue the story: It rained. Use the words owl, key",
        "It rained. Words: owl, key",
        "It rained.\nowl\nkey",
        "It rained.\nowl; key",
        "It rained.\na) owl\nb) key",
    ],
)
def test_prompt_is_detected_without_pipe(raw_text):
    result = parse_message(raw_text)
    request = result.as_intended if isinstance(result, AmbiguousRequest) else result
    assert request.storyline == Storyline("It rained.", ("owl", "key"))


def test_instruction_sets_wish_field_and_length():
    request = parse_request("Write a scary 200-word story for my son with the words owl, key")
    assert "scary" in request.storyline.wish and "for my son" in request.storyline.wish
    assert request.apply_to(Options(style="tale")) == Options(style="tale", max_tokens=250)
    assert parse_request("напиши длинную сказку | сова").apply_to(Options()).max_tokens > 150


@pytest.mark.parametrize(
    "prompt",
    [
        "Tell me a story, said the boy.",
        '"Tell me a story," he begged.',
        "The story of my life began in Paris.",
        "Something was wrong.",
        "Night\nThe wind howled.\nA door slammed.",
        "Think about it.",
        "Give me a reason to stay.",
        "With these words, the king left, and nobody saw him again.",
        "Hello, said the cat.",
        "Once upon a time, far away",
        "Расскажи сказку, — попросил внук.",
        "История повторяется.",
        "Надо что-то делать.",
        "Со словами благодарности он вышел, закрыл дверь, ушёл.",
        "Пока он спал, пошёл снег.",
    ],
)
def test_narration_parses_as_prompt(prompt):
    assert parse_message(prompt).request.storyline == Storyline(prompt)
    assert parse_message(f"{prompt} | a; b").storyline == Storyline(prompt, ("a", "b"))


@pytest.mark.parametrize(
    ("raw_text", "ambiguity"),
    [
        ("A story about a dragon was going round the village.", "order"),
        ("История о пропавшем коте началась зимой.", "order"),
        ("Roses are red\nViolets are blue\nSugar is sweet", "list"),
        ("It rained. / owl; key", "slip"),
    ],
)
def test_ambiguous_message_yields_both_results(raw_text, ambiguity):
    result = parse_message(raw_text)
    assert result.ambiguity == ambiguity
    assert result.as_prompt.request.storyline == Storyline(raw_text)
    assert unwrap_request(result.as_intended).storyline.prompt != raw_text


def test_parse_request_treats_ambiguous_text_as_prompt():
    prompt = "News about the king spread fast."
    assert parse_request(f"{prompt} | owl").storyline == Storyline(prompt, ("owl",))


@pytest.mark.parametrize(
    ("kind", "messages"),
    parse_table("""
    greeting ¶ Hey there!; good morning, how are you?; Добрый день; приветик))
    about ¶ how does this work?; hi, who are you; How much does it cost?; Что ты умеешь?; ???
    about ¶ where do I type my words?; А как сюда загрузить список?; помощь
    thanks ¶ thanks a lot!; great story, thank you; спасибо большое, очень понравилось!
    farewell ¶ bye; до свидания
    remark ¶ ok; 👍; понятно
    """),
)
def test_small_talk_is_classified_by_kind(kind, messages):
    assert {parse_message(message) for message in messages.split("; ")} == {SmallTalk(kind)}


@pytest.mark.parametrize(
    ("raw_text", "language"),
    parse_table("""
    Купил Apple Watch Ultra. | strap ¶ ru
    Она сказала: «I love you so much». | rain ¶ ru
    Москва is big. | метро ¶ en
    It rained. | alter Baum; kalter Regen; Schadenfreude ¶ en
    Don Pedro ate paella. | siesta; fiesta ¶ en
    pizza, pasta, lasagna, espresso ¶ en
    Мама мыла раму. | рама ¶ ru
    составь текст со словами give up, borrow ¶ en
    write a story in Russian with the words cat, dog ¶ ru
    1984 | 42 ¶ ru
    """),
)
def test_language_detection_prefers_prompt_over_phrases(raw_text, language):
    assert parse_message(raw_text, "ru").language == language


def test_language_detection_prefers_past_text():
    assert detect_storyline_language(Storyline("", ("cashback",), past="Шёл дождь."), "en") == "ru"


@pytest.mark.parametrize(
    ("raw_text", "language"),
    parse_table("""
    Der Hund lief. | alter Baum; kalter Regen ¶ de
    Il était une fois un roi. ¶ fr
    Мама пішла до магазину. ¶ uk
    猫が外に出た。 | 雪 ¶ ja
    write a story in German about a cat ¶ de
    """),
)
def test_unsupported_language_is_identified(raw_text, language):
    assert parse_message(raw_text) == UnsupportedLanguage(language)


def test_phrase_reply_completes_request():
    incomplete_request = parse_message("a funny story about a cat").request
    request = parse_phrase_reply("use the words: milk - молоко, roof", incomplete_request)
    assert request.storyline == Storyline(
        "", ("milk", "roof"), subject="a cat", hints=(PhraseHint("milk", sense="молоко"),)
    )
    assert (request.style, request.translations) == ("funny", ("молоко", ""))


def test_multipart_story_passes_previous_parts_as_past():
    words = [f"word{number}" for number in range(25)]
    result, storylines = parse_message("It rained. | " + "; ".join(words)), []
    assert isinstance(result, MultipartRequest)

    def write_part(storyline):
        storylines.append(storyline)
        text = " ".join([storyline.prompt, *storyline.phrases])
        word_offsets = [(word, f"{text} ".index(f"{word} ")) for word in storyline.phrases]
        placements = [
            Placement(word, "exact", start=offset, end=offset + len(word))
            for word, offset in word_offsets
        ]
        title = "Rain" if storyline.titled else ""
        return Story(storyline.prompt, text, 0, 1, 1.0, tuple(placements), title)

    story = generate_multipart_story(result, write_part)
    assert [story.text[phrase.start : phrase.end] for phrase in story.phrases] == words
    assert [(part.prompt, part.ends) for part in storylines] == [
        ("It rained.", False),
        ("", False),
        ("", True),
    ]
    assert storylines[2].past == story.text.rpartition("\n\n")[0]
    assert ([part.titled for part in storylines], story.title) == ([False, False, True], "Rain")


@pytest.mark.parametrize(
    ("raw_text", "length", "style", "retains_text"),
    parse_table("""
    a bit longer ¶ longer ¶ ¶
    thanks! but make it shorter and funnier ¶ shorter ¶ funny ¶
    Can you make it a mystery? ¶ ¶ mystery ¶
    let it end well ¶ ¶ ¶ yes
    add a funny dog with longer ears ¶ ¶ ¶ yes
    not so funny ¶ ¶ ¶ yes
    longer, and add a dragon ¶ longer ¶ ¶ yes
    покороче ¶ shorter ¶ ¶
    посмешнее и подлиннее ¶ longer ¶ funny ¶
    а можно в стиле детектива? ¶ ¶ mystery ¶
    пусть всё кончится хорошо ¶ ¶ ¶ yes
    без крови ¶ ¶ ¶ yes
    """),
)
def test_revision_request_yields_length_style_and_text(raw_text, length, style, retains_text):
    revision = parse_as_revision(raw_text, "en")
    assert (revision.length_factor > 1, revision.length_factor < 1) == (
        length == "longer",
        length == "shorter",
    )
    assert (revision.style, revision.text) == (style, raw_text if retains_text else "")


def test_continuation_keywords_set_is_continuation():
    assert all(
        parse_revision_request(raw_text).is_continuation
        for raw_text in ("go on", "а что дальше?", "ещё")
    )


@pytest.mark.parametrize(
    "raw_text",
    [
        "More rain fell that night.",
        "Let me go! cried the fox.",
        "Longer shadows crept over the hill.",
        "Try as he might, he could not open it.",
        "Короче, он ушёл домой.",
        "Чтобы согреться, он развёл костёр.",
        "thanks",
    ],
)
def test_story_sentence_is_not_revision_request(raw_text):
    assert parse_revision_request(raw_text) is None


def test_unsafe_request_raises_refusal():
    with pytest.raises(Refusal, match="don't write about that"):
        parse_message("напиши эротический рассказ")
    with pytest.raises(Refusal, match="don't write about that"):
        parse_as_revision("let them have sex", "en")


TEXT_FRAGMENTS = [
    *("write a story", " about ", " with the words ", "напиши", " про ", "hi", "cat", "кот"),
    *("Word", " - ", "(v.)", "[a]", "1. ", " and ", "longer", *'—/|;,:.?\n\t "()'),
]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(TEXT_FRAGMENTS) | st.characters(), max_size=14).map("".join))
def test_arbitrary_text_parses_or_raises_refusal(raw_text):
    try:
        parse_revision_request(raw_text)
        result = parse_message(raw_text)
    except Refusal as refusal:
        assert str(refusal)
    else:
        if isinstance(result, ParsedRequest):
            assert len(result.translations) == len(result.storyline.phrases) > 0
