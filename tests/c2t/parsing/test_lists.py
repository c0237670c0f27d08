import contextlib
import cProfile
import pstats

import pytest

from c2t import Options, Refusal
from c2t.parsing import parse_file, parse_message, parse_word_list

PHRASES = ("give up", "borrow", "miss the bus")
TRANSLATIONS = ("сдаваться", "одолжить, занять", "опоздать")
ROWS = list(zip(PHRASES, TRANSLATIONS, strict=True))


def format_table(row_format, separator="\n"):
    return separator.join(
        row_format.format(*cells, n=number) for number, cells in enumerate(ROWS, 1)
    )


def get_entries(request):
    return request.storyline.phrases, request.translations


LIST_FORMATS = [
    format_table("{}\t{}"),
    format_table("{n}\t{}\t[ˈbɒrəʊ]\tv.\t{}\tAn example, in full."),
    format_table("{n}. {} – {}"),
    format_table("{n}) {} (v.) = {};"),
    format_table("• {} /ˈbɒrəʊ/: {}"),
    format_table("{} v. {}"),
    format_table("{}-{}"),
    format_table("{} {}"),
    format_table("{} → {}"),
    format_table("{} ({})", ", "),
    format_table("{} — {}", "; "),
    "Word\tTranslation\n" + format_table("{}\t{}"),
    "Перевод\tСлово\n" + format_table("{1}\t{0}"),
    "Unit 5\n\n" + format_table("{} - {}"),
    "| Word | Meaning |\n|---|---|\n" + format_table("| {} | {} |"),
    "Level\tTopic\tWord\tExample\tTranslation\n" + format_table("B1\tDay\t{}\tIt is {n}.\t{}"),
    format_table("0{n}.02.2027\tSchool\t{}\tˈbɒrəʊ\t{}"),
    format_table("B1   {}   {}"),
    format_table("* **{}** – {}"),
    format_table("{} - a short definition - {}"),
    format_table("{}\n{}"),
    format_table("Front: {}\nBack: {}", "\n\n"),
    format_table("{}\t{}", ";"),
    "#separator:Semicolon\n#deck column:1\n" + format_table('Deck {n};"<b>{}</b>&nbsp;";{}'),
    "#html:true\n" + format_table("We {{{{c1::{}::hint}}}} it[sound:{n}.mp3]\t<div>{}</div>"),
]


@pytest.mark.parametrize("raw_text", LIST_FORMATS)
def test_list_formats_parse_identically_from_text_and_file(raw_text):
    for request in (parse_message(raw_text), parse_file(raw_text.encode())):
        assert get_entries(request) == (PHRASES, TRANSLATIONS)
        assert (request.storyline.prompt, request.language) == ("", "en")


@pytest.mark.parametrize(
    "prefix", ["It rained.\n", "It rained. | ", "write a story with these words:\n"]
)
def test_list_parses_after_prompt_or_instruction(prefix):
    assert get_entries(parse_message(prefix + format_table("{} — {}"))) == (PHRASES, TRANSLATIONS)


def test_phrases_use_column_in_prompt_language():
    request = parse_message("Шёл дождь.\n" + format_table("{} — {}"))
    assert get_entries(request) == (("сдаваться", "одолжить", "опоздать"), PHRASES)


def test_question_parses_as_list_item():
    phrases = ("owl", "How are you?", "key", "far away")
    for result in (parse_message("\n".join(phrases)), parse_file("\n".join(phrases).encode())):
        assert result.storyline.phrases == phrases


def test_same_language_definitions_are_stripped():
    request = parse_message("borrow - to take for a time\nlend - to give\nowe - to be in debt")
    assert request.storyline.phrases == ("borrow", "lend", "owe")


@pytest.mark.parametrize(
    "phrases",
    [
        ("новый iPhone", "IT-отдел", "кафе (Starbucks)", "Москва — Петушки"),
        ("on/off", "he / she", "look after (sb)", "ask [sb] out", "Roe v. Wade", "E = mc2"),
    ],
)
def test_text_resembling_grammar_note_is_retained(phrases):
    assert parse_message("1 | " + "; ".join(phrases)).storyline.phrases == phrases


@pytest.mark.parametrize(
    "file_text",
    [
        "\ufeffWord,Translation\r\n" + format_table('{},"{}"', "\r\n") + "\r\n,\r\n",
        "sep=;\nMy words;\nWord;Translation\n" + format_table("{};{}"),
        format_table('"{n}","{}","{}",""'),
        "```csv\n" + format_table("{};{}") + "\n```",
    ],
)
def test_parse_file_accepts_csv_exports(file_text):
    assert get_entries(parse_file(file_text.encode())) == (PHRASES, TRANSLATIONS)


def test_file_caption_parses_as_prompt_or_instruction():
    data = b"owl\nkey\n"
    assert parse_file(data, caption="It rained.").storyline.prompt == "It rained."
    request = parse_file(data, caption="a funny story about a cat")
    assert (request.storyline.subject, request.style) == ("a cat", "funny")
    assert request.storyline.phrases == ("owl", "key")


@pytest.mark.parametrize(
    ("raw_text", "phrases"),
    [
        ("glass\ninclude\nmention\nspoon", "glass; include; mention; spoon"),
        ("tell a joke\ntake a photo\nmake a cake", "tell a joke; take a photo; make a cake"),
        ("🍎 apple\n[ ] pear\nplum", "apple; pear; plum"),
        ("cat, кошка, noun\nrun, бежать, verb", "cat; run"),
        ("Тема: Еда\nхлеб\nсыр\nсоль", "хлеб; сыр; соль"),
        ("poem\nnovel\nauthor", "poem; novel; author"),
        ("write a story\nbox\ncontain\nlid", "box; contain; lid"),
        ("hello\nthanks\nsorry", "hello; thanks; sorry"),
        ("lots of…\nat last\nif only...\nby far", "lots of; at last; if only; by far"),
        ("Owl\nWhat time is it?\nKey\nMoon", "Owl; What time is it?; Key; Moon"),
        ("Word box: oar, sail, mast", "oar; sail; mast"),
        ("cat;dog\nfox;owl\nhen;cow", "cat; dog; fox; owl; hen; cow"),
        (
            "| vitamin B1; phone number; rock n roll; mp3",
            "vitamin B1; phone number; rock n roll; mp3",
        ),
        ("word\tслово\nexample\tпример\nlevel\tуровень", "word; example; level"),
        ("тёмный, -ая, -ое — dark\nждать (+ gen.) — to wait", "тёмный; ждать"),
        ("| кни'га; окнó; молокО; д'Артаньян", "кни́га; окно́; молоко́; д'Артаньян"),
        (
            "читать — прочитать — to read\nпить — выпить — to drink",
            "читать — прочитать; пить — выпить",
        ),
        ("| sushi; sashimi; wasabi; karaoke; ramen", "sushi; sashimi; wasabi; karaoke; ramen"),
    ],
)
def test_items_are_retained_without_their_notes(raw_text, phrases):
    storyline = parse_message(raw_text).storyline
    assert (storyline.prompt, "; ".join(storyline.phrases)) == ("", phrases)


@pytest.mark.parametrize(
    "raw_text",
    [
        "delay (n) - задержка\nwater (v) - поливать\nfast (adj, adv) - быстро",
        "delay n. B1\nwater v. B2\nfast adj., adv. A1",
        "delay - сущ. задержка\nwater - гл. поливать\nfast - быстро",
        "delay\tnoun\tзадержка\nwater\tverb\tполивать\nfast\t\tбыстро",
        "delay (n) a time of waiting\nwater (v) to pour on plants\nfast (adj/adv) not slow",
    ],
)
def test_single_part_of_speech_becomes_hint(raw_text):
    entries = parse_word_list(raw_text).entries
    assert [(entry.phrase, entry.part_of_speech) for entry in entries] == [
        ("delay", "noun"),
        ("water", "verb"),
        ("fast", ""),
    ]
    assert parse_message(raw_text).storyline.hints[0].part_of_speech == "noun"


def test_headings_are_reported_as_skipped_lines():
    raw_text = "Travel\nmap - карта\ntent - палатка\n\nUnit 2\nFood:\nbread - хлеб\nsalt - соль"
    for request in (parse_message(raw_text), parse_file(raw_text.encode())):
        assert request.storyline.phrases == ("map", "tent", "bread", "salt")
        assert request.word_list.skipped_lines == ("Travel", "Unit 2", "Food:")


@pytest.mark.parametrize(
    ("text", "is_certain"),
    [
        ("big,large\nsmall,tiny\nfast,quick", False),
        ("Word,Meaning\nbig,large\nsmall,tiny", True),
        ("go,went,gone,идти\nsee,saw,seen,видеть", True),
        ("a place for books\tshelf\na bird that hunts at night\towl", False),
    ],
)
def test_heuristic_column_selection_clears_is_certain(text, is_certain):
    assert parse_word_list(text.encode()).is_certain == is_certain


def test_vocabulary_list_defaults_to_any_order():
    glossary = format_table("{} - {}")
    requests = {
        "| owl; key": False,
        glossary: True,
        f"write a story with these words in order:\n{glossary}": False,
    }
    for raw_text, expected in requests.items():
        assert parse_message(raw_text).apply_to(Options()).any_order == expected
    assert parse_file(b"owl\nkey").apply_to(Options()).any_order


def test_misspelling_yields_one_correction():
    request = parse_message("| red umbrela; recieve; Marta; quesadilla; selfie; blorptastic")
    assert request.corrections == (("red umbrela", "red umbrella"), ("recieve", "receive"))
    assert parse_message("| карова; корова").corrections == (("карова", "корова"),)


@pytest.mark.parametrize(
    "fragment", ["- ", "и ", "1. ", "(", "a, ", "a - ", "and ", "\u0301\u0316"]
)
def test_parsing_makes_linear_number_of_calls(fragment):
    def count_calls(repeat_count):
        text = fragment * repeat_count + "cat"
        with cProfile.Profile() as profile:
            for raw_text in (text, f"| {text}", f"write a story with the words {text}"):
                with contextlib.suppress(Refusal):
                    parse_message(raw_text)
        return pstats.Stats(profile).total_calls

    count_calls(10)
    assert count_calls(200) < 5 * count_calls(50)
