import pytest

from c2t import languages
from c2t.languages.ru.morphology import declensions

RU = languages.get("ru")


@pytest.mark.parametrize(
    ("before", "phrase", "forms"),
    [
        ("Он рассказал о", "программа озеленения города", {"программе озеленения города"}),
        ("Он пришел к", "очередная пресс-конференция", {"очередной пресс-конференции"}),
        ("Сказка про", "черный кот", {"черного кота"}),
        ("Сказка про", "старый дом", {"старый дом"}),
        ("Сказка про", "опытные гонщики", {"опытных гонщиков"}),
        ("Сказка про", "новые клумбы", {"новые клумбы"}),
        ("Сказка про", "добрый дедушка", {"доброго дедушку"}),
        ("Сказка про", "рыжая кошка", {"рыжую кошку"}),
        ("Он жил в", "темный лес", {"темный лес", "темном лесе", "темном лесу"}),
        ("Он жил в этом", "старый город", {"старом городе"}),
        ("Он жил в этой", "старый дом", set()),
        ("Он шел к своему очень", "старый друг", {"старому другу"}),
        ("Он спал во время", "первый урок", {"первого урока"}),
        ("Урок по", "русский язык", {"русскому языку"}),
        ("Он стоял перед", "Красная площадь", {"Красной площадью", "красной площадью"}),
        ("Он стоял перед", "пёс, который спал", {"псом, который спал"}),
        ("Он стоял перед", "дорога домой", {"дорогой домой"}),
        ("Он думал о", "интересный сюжет", set()),
        ("Он думал об", "интересный сюжет", {"интересном сюжете"}),
        ("Он шел без", "новый iPhone", set()),
        ("Он шел без", "iPhone", {"iPhone"}),
        ("Он шел без", "старого зонта", {"старого зонта"}),
        ("Он шел к", "старого зонта", set()),
        ("Все кончилось.", "старый зонт", {"Старый зонт"}),
        ("Он жил на ул.", "Ленина", {"Ленина"}),
    ],
)
def test_the_forms_that_grammar_allows(before, phrase, forms):
    assert set(RU.forms(phrase, before)) == forms


@pytest.mark.parametrize(
    "phrase",
    [
        "Иван Петров",
        "дядя Федор",
        "черный и белый кот",
        "кот и пес",
        "пять котов",
        "2 кота",
        "родители высказали недовольство",
        "количество выпускников школ увеличилось",
        "бежать быстро",
        "на крыше",
    ],
)
def test_an_unsafe_phrase_stays_as_typed_and_off_prepositions(phrase):
    assert declensions(phrase) == ()
    assert RU.forms(phrase, "И вот") == [phrase]
    assert RU.forms(phrase, "Он подошел к") == []


def test_as_typed_setting_never_declines_or_misplaces():
    assert RU.forms("старый зонт", "Он стоял под", inflect=False) == ["старый зонт"]
    assert RU.forms("старый зонт", "Он пришел без", inflect=False) == []


@pytest.mark.parametrize(("phrase", "form"), [("актер", "актера"), ("актёр", "актёра")])
def test_yo_is_written_only_where_the_user_wrote_it(phrase, form):
    assert RU.forms(phrase, "Пьеса для") == [form]


@pytest.mark.parametrize(
    ("before", "phrase", "fits"),
    [
        ("Он сидел с", "горячим чаем", True),
        ("Нож был из", "дамасской стали", True),
        ("Он говорил про", "рабочие стали бастовать", False),
        ("Он говорил про", "все стали друзьями", False),
        ("Он говорил про", "другие стали ждать", False),
        ("Он говорил про", "старый дом стоял", False),
    ],
)
def test_a_noun_that_looks_like_a_verb_makes_no_clause(before, phrase, fits):
    assert RU.forms(phrase, before) == [phrase] * fits


def test_a_wrong_case_is_counted_only_after_a_preposition():
    assert RU.miscased("очередная пресс-конференция", "Сегодня в ") is True
    assert RU.miscased("очередной пресс-конференции", "Сегодня на ") is False
    assert RU.miscased("очередная пресс-конференция", "Сегодня прошла ") is None
