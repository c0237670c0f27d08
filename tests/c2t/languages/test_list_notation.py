import pytest

from c2t import PhraseHint, Storyline, languages
from c2t.decoding.phrase_hints import format_phrase_list
from c2t.languages.matching import find_occurrences


@pytest.mark.parametrize(
    ("phrase", "part_of_speech", "valid_text", "invalid_text"),
    [
        ("delay", "noun", "After two delays we left.", "The train was delayed."),
        ("delay", "noun", "It was a long delay.", "They had to delay the trip."),
        ("water", "verb", "She watered the roses.", "He drank a glass of water."),
        ("water", "verb", "Farmers water the fields.", "We went to get water."),
        ("book", "verb", "We will book a room.", "I lost my book."),
        ("clean", "adjective", "The cup was cleaner now.", "He cleaned the cup."),
        ("печь", "verb", "Мама пекла пирог.", "Кот спал за печью."),
        ("печь", "noun", "Кот спал за печью.", "Мама пекла пирог."),
    ],
)
def test_part_of_speech_restricts_matches(phrase, part_of_speech, valid_text, invalid_text):
    code = languages.detect_language(phrase, "")
    language = Storyline("", hints=(PhraseHint(phrase, part_of_speech),)).get_language(code)
    assert find_occurrences(valid_text, phrase, language)
    assert not find_occurrences(invalid_text, phrase, language)
    assert find_occurrences(invalid_text, phrase, languages.get_language(code))


def test_part_of_speech_restricts_generated_forms():
    language = Storyline("", hints=(PhraseHint("delay", "noun"),)).get_language("en")
    assert language.get_surface_forms("delay") == ("delay", "delays")


def test_instruction_has_hints_except_unsafe_sense():
    hints = [PhraseHint("delay", "noun", "задержка"), PhraseHint("owl", sense="a porn story")]
    assert (
        format_phrase_list(["delay", "owl"], languages.get_language("en"), hints)
        == '"delay" (as a noun, meaning "задержка"), "owl"'
    )


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("enjoy + V-ing", "She enjoyed swimming."),
        ("decide + to inf", "He decided to stay."),
        ("take * off", "He took his hat off."),
        ("turn [sth] down", "She turned it down."),
        ("how about…?", "How about a walk?"),
        ("such a/an", "It was such an odd day."),
        ("x years ago", "It was two years ago."),
        ("as fast as sb can", "She ran as fast as she can."),
        ("throw away", "Throw those boxes away."),
        ("runner-up", "Both runners-up smiled."),
        ("восемь", "Он пришёл к восьми."),
    ],
)
def test_textbook_notation_matches_text_and_is_not_generated(phrase, text):
    language = languages.get_language(languages.detect_language(phrase, ""))
    assert find_occurrences(text, phrase, language)
    for form in language.get_surface_forms(phrase):
        assert form.replace(" ", "").replace("-", "").isalpha() and "him can" not in form
