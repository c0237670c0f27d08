import pytest

from c2t import languages
from c2t.languages.en.grammar.words import get_indefinite_article
from c2t.languages.matching import find_occurrences

EN = languages.get_language("en")


@pytest.mark.parametrize(
    "expected",
    [
        "an apple",
        "a cat",
        "an hour",
        "an honest man",
        "a university",
        "an umbrella",
        "a European",
        "a one-eyed cat",
        "an FBI agent",
        "a UFO",
        "a NASA probe",
        "an X-ray",
        "an 8-year-old",
        "an 18th floor",
        "a 100% rise",
        "an unimportant day",
        "a useful tool",
        "an onion",
        "an éclair",
        "an $8 ticket",
        "a $110 ticket",
        "a SWAT team",
        "an SUV",
    ],
)
def test_indefinite_article_depends_on_first_sound(expected):
    article, phrase = expected.split(" ", 1)
    assert get_indefinite_article(phrase) == article


@pytest.mark.parametrize(
    ("before", "phrase", "forms"),
    [
        ("He saw a", "old fence", []),
        ("He saw an", "old fence", ["old fence"]),
        ("He saw a", "muddy footprints", []),
        ("He saw a", "bag of chips", ["bag of chips"]),
        ("He saw the", "the first reviews", ["first reviews"]),
        ("He saw his", "the first reviews", []),
        ("He left.", "old fence", ["Old fence", "Old fences"]),
        ("He left.", "iPhone case", ["iPhone case", "iPhone cases"]),
        ("It opens in Dec.", "this year", ["this year"]),
        ("He saw the", "child", ["child", "children"]),
        ("He gave me some", "advice", ["advice"]),
        ("Then she", "miss the bus", ["missed the bus", "misses the bus"]),
        ("Then we nearly", "miss the bus", ["missed the bus", "miss the bus"]),
        ("She didn't", "to give up", ["give up"]),
        ("She saw a", "to give up", []),
        ("Then he", "Give up", ["gave up", "gives up"]),
        ("They had", "run out of sth", ["running out of", "run out of"]),
        ("He had", "stay up", ["staying up", "stayed up"]),
        ("She would", "lose one's temper", ["lose her temper", "lose his temper"]),
        ("I will", "enjoy oneself", ["enjoy myself", "enjoy himself"]),
        ("We must", "take a bath/shower", ["take a bath", "take a shower"]),
        ("We must", "wake up/get up early", ["wake up early", "get up early"]),
        ("He", "toss and turn", ["tossed and turned", "tosses and turns"]),
        ("He", "never give up", ["never gave up", "never gives up"]),
        ("He", "opened the door", ["opened the door"]),
        ("He", "be afraid of sb/sth", ["was afraid of", "is afraid of"]),
        ("I", "be late", ["was late", "were late", "am late"]),
        ("It was open", "24/7", ["24/7"]),
        ("He saw that", "the door opened", ["the door opened"]),
        ("He left,", "the door opened", ["the door opened"]),
        ("He kicked", "the door opened", []),
    ],
)
def test_context_forms_agree_with_preceding_words(before, phrase, forms):
    assert EN.get_context_forms(phrase, before) == forms


@pytest.mark.parametrize(
    ("phrase", "text", "expected_spans"),
    [
        ("catapult", "It catapulted into fame.", ["catapulted"]),
        ("pull sb's leg", "He pulled my little brother's leg.", ["pulled", "leg"]),
        ("take sth for granted", "It was taken for granted.", ["taken for granted"]),
        ("take sth for granted", "He took a cup of tea for granted.", ["took", "for granted"]),
        ("give someone a hand", "She gave Tom a hand.", ["gave", "a hand"]),
        ("give someone a hand", "Go and give someone a hand.", ["give someone a hand"]),
        ("pick sb. up", "She picked up Tom.", ["picked up"]),
        ("pick up", "She picked the ball up.", ["picked", "up"]),
        ("put on", "She put it on and left.", ["put", "on"]),
        ("make a mistake", "I made an awful mistake.", ["made an", "mistake"]),
        ("make up your mind", "He made up his mind.", ["made up his mind"]),
        ("to give up", "He had to give up.", ["to give up"]),
        ("a piece of cake", "That piece of cake is mine.", ["piece of cake"]),
        ("be afraid of", "She felt afraid of mice.", ["afraid of"]),
        ("be used to", "She was not used to it.", ["was", "used to"]),
        ("look forward to doing sth", "We looked forward to swimming.", ["looked forward to"]),
        ("not only... but also", "It was not only wet, but also cold.", ["not only", "but also"]),
        ("(to) depend (on)", "It depends on you.", ["depends on"]),
        ("colo(u)r", "What colours!", ["colours"]),
        ("bus/train/plane", "Two planes left.", ["planes"]),
        ("can't stand", "He couldn't stand it.", ["couldn't stand"]),
        ("get on with sb", "He got on well with her.", ["got on", "with"]),
        ("pay attention", "He paid close attention.", ["paid", "attention"]),
        ("brush teeth", "Tom brushed his teeth.", ["brushed", "teeth"]),
        ("change one's mind", "They changed their minds.", ["changed", "minds"]),
        ("wake up", "Mum woke Tom up.", ["woke", "up"]),
        ("on your own", "She did it on her own.", ["on her own"]),
        (
            "it's raining cats and dogs",
            "It was raining cats and dogs.",
            ["It was raining cats and dogs"],
        ),
        ("ice cream", "We had two ice-creams.", ["ice-creams"]),
        ("text", "She texted him.", ["texted"]),
        ("to yeet", "He yeeted it.", ["yeeted"]),
        ("happy", "She was happier.", ["happier"]),
        ("rise", "The sun rose.", ["rose"]),
    ],
)
def test_find_occurrences_matches_inflected_forms(phrase, text, expected_spans):
    [placement] = find_occurrences(text, phrase, EN)
    assert [text[start:end] for start, end in placement.spans] == expected_spans
    assert EN.is_valid_placement(text, placement)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("build", "It was a tall building."),
        ("rise", "She held a rose."),
        ("even", "It was late that evening."),
        ("good", "They sold goods, and did better."),
        ("glasses", "He took a glass."),
        ("a lot", "That lot is empty."),
        ("be used to", "She used to swim."),
        ("put on", "She put it on the table."),
        ("put on", "She put butter on bread."),
        ("take place", "She took his place."),
        ("watch tower", "She watched the tower."),
        ("look for", "She looked out for him."),
        ("ask sb out", "She asked Tom to go out."),
        ("pull sb's leg", "He pulled a leg."),
        ("pull sb's leg", "He pulled. His leg hurt."),
        ("something blue", "The sky is blue."),
        ("take a bath/shower", "Take a bath/shower."),
    ],
)
def test_find_occurrences_rejects_homographs_and_partial_matches(phrase, text):
    assert find_occurrences(text, phrase, EN) == []


@pytest.mark.parametrize(
    ("phrase", "text", "allowed"),
    [
        ("muddy footprint", "He saw a muddy footprints.", False),
        ("miss the bus", "He will missed the bus.", False),
        ("miss the bus", "Will missed the bus.", True),
        ("miss the bus", "Did she miss the bus?", True),
        ("miss the bus", "It made her miss the bus.", True),
        ("be late", "They are late.", True),
        ("borrow", "It was a borrowed book.", True),
        ("tin box", "He found a small tin box.", True),
        ("tin of tuna", "She opened a tin of tuna.", True),
        ("argue", "All they did was argue.", True),
        ("argue", "He was argue.", False),
        ("desert island", "He swam to a deserted island.", False),
        ("the door opened", "He kicked the door opened.", False),
        ("the door opened", "He knew the door opened.", True),
    ],
)
def test_placement_validation_rejects_only_clear_grammar_errors(phrase, text, allowed):
    [placement] = find_occurrences(text, phrase, EN)
    assert EN.is_valid_placement(text, placement) == allowed


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("pull sb's leg", "pull someone's leg"),
        ("run out of smth.", "run out of something"),
        ("lose one's temper", "lose your temper"),
        ("turn on/off sth", "turn on something"),
        ("go - went - gone", "go"),
        ("child (children)", "child"),
        ("wait, please", "wait, please"),
        ("AC/DC", "AC/DC"),
        ("60 km/h", "60 km/h"),
        ("Paris (Texas)", "Paris (Texas)"),
    ],
)
def test_plain_text_expands_dictionary_notation(phrase, expected):
    assert EN.to_plain_text(phrase) == expected


def test_inflect_false_only_substitutes_placeholders():
    assert EN.get_context_forms("pull sb's leg", "He will", inflect=False) == [
        "pull his leg",
        "pull her leg",
    ]
    assert EN.get_surface_forms("to give up", inflect=False) == ("to give up",)
    text = "He pulled her leg, so I will pull his leg."
    [placement] = find_occurrences(text, "pull sb's leg", EN, inflect=False)
    assert text[placement.start : placement.end] == "pull his leg"


@pytest.mark.parametrize(
    ("text", "code"), [("The кот", "ru"), ("Cat", "en"), ("1984 | 🐈", "menu"), ("ёж", "ru")]
)
def test_detect_language_uses_dominant_script(text, code):
    assert languages.detect_language(text, "menu") == code


@pytest.mark.parametrize(
    ("before", "word", "is_invalid"),
    [
        ("It was a", "a", True),
        ("He had the", "the", True),
        ("He had his", "a", True),
        ("a sink with a", "apron", True),
        ("It was an", "big", True),
        ("He went to", "to", True),
        ("students from the", "at", True),
        ("The idea was his", "and", False),
        ("It was an", "honest", False),
        ("It was very", "very", False),
    ],
)
def test_invalid_bigram_check_detects_ungrammatical_pairs(before, word, is_invalid):
    assert EN.is_invalid_bigram(before, word) == is_invalid
