"""English keywords for parsing lesson requests."""

from c2t.languages.keyword_pattern import KeywordPattern
from c2t.languages.lesson_keywords import LessonKeywords

_NUMERALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_CONNECTOR = (
    r"(?:(?:with(?:out)?|and|plus|also|then|but|no|add|includ(?:e|ing)|followed_by"
    r"|(?:i|we)_(?:also_)?(?:need|want))_){1,3}"
)
_COUNT = rf"(?:\d{{1,3}}|{'|'.join(_NUMERALS)})"
_QUESTION_KIND = r"(?:(?:reading|comprehension|simple|easy|short|open)_){1,2}"
_QUESTIONS = (
    r"questions?(?:_(?:about|on|for|after|to)_(?:it|the_(?:text|story))|_at_the_end)?"
    r"(?:_(?:with|and)_(?:an_|the_|their_)?(?:answer_key|answers|key))?"
)
_CODE = r"[abc][12]\+?(?:\s?[-–/]\s?[abc][12])?"
_NAME = r"(?:(?:pre|upper)[-\s]?)?intermediate|advanced|elementary"
_READERS = r"(?:class|students?|pupils?|learners?|readers?|group|teens|teenagers|adults|lesson)"
_TIME = r"(?:_(?:for_)?(?:tomorrow|today|tonight|(?:on|next|this)_(?:\w+day|week)))?"
_LESSON = r"(?:lesson|worksheet|handout)"

LESSON_KEYWORDS = LessonKeywords(
    default_order="write a text",
    genres=KeywordPattern(rf"""
        reading(?:_comprehension)?(?:_(?:text|passage|exercise|task|practice|{_LESSON}))?(?!_\w+ing)
        (?<!with\sa\s){_LESSON}
    """),
    lesson_orders=KeywordPattern(rf"""
        (?:make|create|prepare|build|write|need|want)(?:_(?:me|us))?_an?_(?:\S+_){{0,2}}(?<!with\sa\s)\
            {_LESSON}
        ^(?:an?_)?(?:\S+_)?(?:worksheet|handout)(?=_(?:for|with|from|on)\b)
        ^an?_(?:{_CODE}_)?lesson(?=_(?:for|with|from)\b)
    """),
    audiences=KeywordPattern(
        rf"for_(?:my|our|the|an?)_(?:\S+_){{0,2}}{_READERS}{_TIME}",
        r"(?:from|with|using)_(?:this|my)_list(?=\W*$)",
    ),
    levels=KeywordPattern(rf"""
        (?:i_teach|my_{_READERS}_(?:is|are)(?:_at)?)_(?:an?_|level_)?{_CODE}(?:_level)?(?:_{_READERS})?
        for_(?:(?:my|our|the|an?)_)?(?:\w+_)?(?:{_CODE}|{_NAME})(?:[-\s]level)?_(?:\w+_)?{_READERS}{_TIME}
        (?:(?:at|for|of)_)?(?:(?:an?|the)_)?(?:cefr_)?(?:level:?|cefr)_(?:{_CODE}|{_NAME})
        (?:(?:at|for|of)_(?:(?:an?|the)_)?)?(?:{_CODE}|{_NAME})[-\s]level
        (?:at|for|in)_{_CODE}(?:_english)?{_TIME}
        (?<!vitamin\s)(?<!gate\s)(?<!room\s)(?<!seat\s)(?<!about\s){_CODE}(?=\s*[,.:;)]|\s*$|_(?:reading\
            |text|story|english|gap|lesson|worksheet|with|about|using|please)\b)
    """),
    level_names={
        "A2": KeywordPattern(r"pre[-\s]?intermediate elementary"),
        "B2": KeywordPattern(r"upper[-\s]?intermediate"),
        "B1": KeywordPattern("intermediate"),
        "C1": KeywordPattern("advanced"),
    },
    gap_fills=KeywordPattern(rf"""
        (?:{_CONNECTOR})?(?:an?_)?(?:gap[-\s]?fill(?:ing|s)?|cloze|fill[-\s]in[-\s](?:the[-\s])?\
            (?:blank|gap)s?)(?:_(?:exercise|task|test|activity))?
        {_CONNECTOR}(?:gaps|blanks|an_exercise)(?=\s*[,.:]|\s*$|_(?:and|to|for|using)\b)(?:_to_fill(?:_in)?)?
    """),
    questions=KeywordPattern(rf"""
        (?:{_CONNECTOR})?(?:(?:{_COUNT}|some|a_few)_)?{_QUESTION_KIND}(?<=comprehension\s){_QUESTIONS}
        {_CONNECTOR}(?:(?:{_COUNT}|some|a_few)_)?(?:{_QUESTION_KIND})?(?=questions|(?<=one\s)|(?<=1\s)){_QUESTIONS}
        (?:^|(?<=[,.+]\s)){_COUNT}_(?:{_QUESTION_KIND})?{_QUESTIONS}
    """),
    numerals={word: number for number, word in enumerate(_NUMERALS, 1)},
)
