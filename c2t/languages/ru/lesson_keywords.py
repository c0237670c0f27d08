"""Russian keywords for parsing lesson requests."""

from c2t.languages.keyword_pattern import KeywordPattern
from c2t.languages.lesson_keywords import LessonKeywords

_NUMERALS = (
    "один одним",
    "два двумя",
    "три тремя",
    "четыре четырьмя",
    "пять пятью",
    "шесть шестью",
    "семь семью",
    "восемь восемью восьмью",
    "девять девятью",
    "десять десятью",
)
_CONNECTOR = r"(?:(?:со?|и|а|но|без|плюс|еще|также|добавь(?:те)?|нуж(?:ен|но|ны)|к_нему)_){1,3}"
_COUNT = rf"(?:\d{{1,3}}(?:-?т?ью|-?мя)?|нескольк\w+|{'|'.join(' '.join(_NUMERALS).split())})"
_QUESTION_TOPIC = (
    r"_(?:на_понимание(?:_(?:текста|прочитанного))?|(?:к|по)_(?:тексту|нему|содержанию))"
)
_QUESTIONS = (
    rf"вопрос(?:ами|ов|ом|ы|а)?(?:{_QUESTION_TOPIC})?(?:_(?:с|и)_(?:ответ|ключ)(?:ами|ы|и|ом))?"
)
_CODE = r"[abcавбс][12]\+?(?:\s?[-–/]\s?[abcавбс][12])?"
_NAME = r"(?:элементарн|начальн|базов|средн|продвинут)\w+"
_READERS = r"(?:класса|групп[ыа]|учени(?:ков|ка|цы)|студент(?:ов|а|ки)|урока|занятия|иностранцев)"
_TIME = r"(?:_(?:на_)?(?:завтра|сегодня))?"
_LESSON = r"(?:урок|рабочий_лист|раздатку|раздаточный_материал)"

LESSON_KEYWORDS = LessonKeywords(
    default_order="напиши текст",
    genres=KeywordPattern(rf"(?:учебный_)?текст_для_чтения учебный_текст {_LESSON}"),
    lesson_orders=KeywordPattern(rf"""
        (?:(?:сделай|составь|подготовь|напиши)(?:те)?|нужен)(?:_мне)?_{_LESSON}
        ^{_LESSON}(?=_(?:для|со|из)\b)
    """),
    audiences=KeywordPattern(
        rf"для_(?:\S+_){{0,2}}{_READERS}{_TIME} (?:к|на)_уроку?{_TIME}",
        r"(?:по|из)_(?:это|мое)\w+_списк[ау](?=\W*$)",
    ),
    levels=KeywordPattern(rf"""
        для_(?:\w+_){{0,2}}{_READERS}_(?:уровн\w+_)?{_CODE}{_TIME}
        для_(?:\w+_)?{_CODE}[-\s]{_READERS}{_TIME}
        (?:(?:для|на)_)?(?:уров(?:ень|н\w+):?_(?:{_CODE}|{_NAME})|{_NAME}_уров(?:ень|н\w+))
        (?:(?:для|на)_)?(?<!витамин\s)(?<!про\s){_CODE}(?:_уров(?:ень|н\w+))?
    """),
    level_names={
        "A1": KeywordPattern(r"элементарн\w+ начальн\w+"),
        "A2": KeywordPattern(r"базов\w+"),
        "B1": KeywordPattern(r"средн\w+"),
        "C1": KeywordPattern(r"продвинут\w+"),
    },
    gap_fills=KeywordPattern(rf"""
        (?:{_CONNECTOR})?(?:упражнени|задани)\w+_(?:с_пропусками|на_(?:заполнение_пропусков|пропуски\
            |подстановку))
        {_CONNECTOR}(?:пропуск(?:ами|ов|и)|упражнени(?:ем|е|я)|пропущенными_словами)
        (?:{_CONNECTOR})?(?:gap[-\s]?fill|заполнени\w+_пропусков) (?<=,\s)пропуски
    """),
    questions=KeywordPattern(rf"""
        {_CONNECTOR}(?:{_COUNT}_{_QUESTIONS}|(?=вопрос(?:ами|ов|ы)\b){_QUESTIONS})
        (?:^|(?<=[,.+]\s)){_COUNT}_{_QUESTIONS} (?:{_COUNT}_)?(?=\w+{_QUESTION_TOPIC}){_QUESTIONS}
    """),
    numerals={word: number for number, words in enumerate(_NUMERALS, 1) for word in words.split()},
)
