"""English keywords for request parsing."""

import unicodedata

from c2t.languages.en.grammar import lexicon
from c2t.languages.en.grammar.words import CLOSED_CLASS_WORDS
from c2t.languages.keyword_pattern import KeywordPattern
from c2t.languages.request_keywords import RequestKeywords

LIST_NOUN = (
    r"(?:key\s?)?(?:words?|phrases?|expressions?|idioms?|collocations?|terms|verbs|nouns"
    r"|adjectives|vocab(?:ulary)?)"
)
LIST_QUALIFIERS = (
    r"(?:(?:all|each|of|the|these|those|this|my|our|following|next|new|given|list|english|russian"
    r"|target|spelling|vocab(?:ulary)?|phrasal|week's|1?\d|two|three|four|five|six|ten)_){0,5}"
)
_USE_VERB = (
    r"(?:(?:that|which|it|and)_)?(?:(?:must|should|has_to|to)_)?(?:us(?:e|es|ing)|includ(?:e|es|ing)"
    r"|contain(?:s|ing)?|incorporat(?:e|es|ing)|mention(?:s|ing)?)"
)
_RECIPIENT = r"(?:_(?:for_)?(?:me|us)|_(?:my|our)_(?:\w+_)?(?:son|daughter|kids?|child|class))?"
_STORY = r"(?:story|tale|text)"
_AT_END = r"(?=\W*$)"
_NUMERALS = {
    numeral: value
    for value, numeral in enumerate(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1
    )
} | {"fifteen": 15, "twenty": 20}
_MINUTE_COUNT = rf"(\d{{1,3}}(?:\.\d)?|{'|'.join(_NUMERALS)})"
_LENGTH_PREFIX = r"(?:(?:of|in|with|for)_)?(?:(?:about|around|roughly|under|up_to)_)?"
_GENRE_AFTER_MODIFIERS = r"(?:[\w-]+,?_){0,3}(?:story|tale|text|mystery|fable|report|lullaby)\b"


def _is_dictionary_word(word: str) -> bool:
    unaccented = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    return word in CLOSED_CLASS_WORDS or "'" in word or lexicon.is_known(unaccented)


REQUEST_KEYWORDS = RequestKeywords(
    script="a-zA-ZÀ-ÖØ-öø-ɏḀ-ỿ",
    alphabet="abcdefghijklmnopqrstuvwxyz",
    is_word=_is_dictionary_word,
    polite_prefixes=KeywordPattern(r"""
        please pls plz kindly just now (?:can|could|would|will)_(?:you|u) (?:help_me|let'?s)(?:_to)?
        i(?:'d|_would)?_(?:want|need|like|love)_(?:you_)?to how_about what_about thanks? thank_you
    """),
    verbs=KeywordPattern(rf"""
        (?:write|wirte|tell|make|create|compose|generate|invent|give|draft|produce|craft\
            |come(?=_up)|think(?:_of|(?=_up))|build|prepare|spin|read|hear){_RECIPIENT}(?:_up\
            (?:_with)?)?{_RECIPIENT}
        (?:i|we)(?:'d|_would)?_(?:want|need|like|love) (?:can|could|may)_(?:i|we)_(?:have|get|hear)
        gimme need put_together
    """),
    articles=KeywordPattern(r"an? one(?:_more)? another some"),
    modifiers=KeywordPattern(r"""
        very really little new nice good cute sweet sad happy scary spooky creepy horror love
        romantic adventure fantasy magical children's kids'? christmas halloween pirate ghost and
    """),
    genres=KeywordPattern(r"""
        stor(?:y|ies) fairy[-\s]?tales? tales? fables? texts? paragraphs? passages? sentences
        narrative essay poem anecdote joke mystery whodunn?it legend lullaby dialogue
        something(?=_(?:about|with|using|funny|short|simple|for))
        news(?:_(?:report|story|article|item|piece))? article report adventure
    """),
    subject_markers=KeywordPattern(r"""
        about abt on_the_(?:topic|theme|subject)(?:_of)? on(?!_the_following) featuring starring
        (where) (in_which) (set_(?:in|on|at)) (?<=story\s)of(?!_\d|_about) (?<=tale\s)of
        (?:topic|theme):
    """),
    bare_subject_markers=KeywordPattern("about"),
    trailing_subject_markers=KeywordPattern(r"about(?=_(?:an?|my)_)"),
    list_markers=KeywordPattern(rf"""
        (?:{_USE_VERB}|with|from|out_of|based_on|around|featuring|(?:that_has|to_practi[cs]e)\
            |for(?=_these))_{LIST_QUALIFIERS}{LIST_NOUN}(?:_(?:in_it|below|like|such_as|in_(?:this_)?order))?
        {_USE_VERB}(?:_(?:all_)?(?:of_)?(?:these|the_following))?(?=\s*[:\n]) using
        (?:with|from)_(?:these|the_following)(?=\s*[:\n])
        (?:here_are_)?{LIST_QUALIFIERS}{LIST_NOUN}(?:_to_(?:use|include))?(?:_are)?(?=\s*:)
        the_words_are
    """),
    weak_list_markers=KeywordPattern(rf"with from {_USE_VERB}"),
    opening_markers=KeywordPattern(r"""
        (?:(?:that|which|it)_)?(?:should_)?(?:start|begin|open)(?:s|n?ing)?(?:_it)?_(?:with\
            |like_this)(?:_the_(?:sentence|line|words))?
        (?:opening|first_(?:line|sentence)):
    """),
    continuations=KeywordPattern(
        rf"(?:continue|finish|complete)(?:_(?:this|the|my))?(?:_{_STORY})?(?=\s*[:\n])"
    ),
    plural_markers=KeywordPattern("words verbs nouns adjectives keywords"),
    conjunctions=KeywordPattern("and &"),
    audiences=KeywordPattern(
        r"for_(?:my|our|kids|children|beginners|bedtime|an?_\d+) in_it(?=\W*$)"
    ),
    polite_suffixes=KeywordPattern("please pls plz thanks thank_you thx"),
    styles={
        "bedtime": KeywordPattern(r"""
            (?:for_|at_)?bed[-\s]?time good[-\s]?night lullaby (?:before|for)_(?:bed|sleep)
            to_(?:fall_a|go_to_)sleep(?:_to)? sleepy soothing
        """),
        "funny": KeywordPattern(
            r"funn(?:y|ier) humou?rous hilarious sill(?:y|ier) comic(?:al)? comedy joke amusing"
        ),
        "mystery": KeywordPattern(r"myster(?:y|ious) detective whodunn?it"),
        "scifi": KeywordPattern(r"sci[-\s]?fi science[-\s]fiction futuristic"),
        "news": KeywordPattern(r"news(?:paper)?"),
        "simple": KeywordPattern(r"""
            (?:in_)?(?:simpl(?:e|er|ify)|eas(?:y|ier))(?:_(?:words|english|language))?
            (?:for_)?(?:beginners?|learners|esl|elementary) (?:level_)?a[12](?:_level)?
        """),
        "tale": KeywordPattern(r"fairy[-\s]?(?:tales?|story) tales? fables?"),
    },
    long=KeywordPattern(r"long lengthy"),
    short=KeywordPattern(r"(?:very_|(?<=it\s))short tiny brief mini quick"),
    word_counts=KeywordPattern(
        rf"{_LENGTH_PREFIX}([2-9]\d|\d{{3,6}}|\d{{1,3}},\d{{3}})[-\s]words?(?:[-\s]long)?"
    ),
    durations=KeywordPattern(
        rf"{_MINUTE_COUNT}-min(?:ute)?s?(?:[-\s]long)?(?=,?_{_GENRE_AFTER_MODIFIERS})",
        rf"{_MINUTE_COUNT}_min(?:ute)?(?=,?_{_GENRE_AFTER_MODIFIERS})",
        rf"(?:(?:that|which|it)_)?(?:(?:should|must|will)_)?(?:(?:takes?|lasts?|lasting|is|be)_)?"
        rf"{_LENGTH_PREFIX}{_MINUTE_COUNT}_min(?:ute)?s?_(?:long|to_read(?:_aloud)?|of_reading)",
        rf"(?:(?:^\s*|(?<=,\s)){_LENGTH_PREFIX}|lasting_{_LENGTH_PREFIX})"
        rf"{_MINUTE_COUNT}_min(?:ute)?s?(?=\W*$|,|_(?:about|for|with))",
    ),
    numerals=_NUMERALS,
    word_units=("word", "words"),
    minute_units=("min", "minute", "minutes"),
    language_markers={
        code: KeywordPattern(
            rf"in_(?:simple_|easy_)?{name}(?=\W*$|\s*[,.:]|_(?:about|with|using|for|that|please))"
        )
        for code, name in {
            "en": "english",
            "ru": "russian",
            "de": "german",
            "fr": "french",
            "es": "spanish",
            "it": "italian",
            "uk": "ukrainian",
            "zh": "chinese",
            "pt": "portuguese",
        }.items()
    },
    dialogue_tags=KeywordPattern(r"""
        (?:(?<=[,!?]\s)|(?<=[,!?]["”']\s))(?:[\w']+_){0,3}(?<!who\s)(?<!that\s)(?:said|asked\
            |begged|whispered|cried|shouted|replied|pleaded|demanded|yelled|thought|muttered|says\
            |asks)(?=[\s.,](?!\s*(?:and_)?\w+,)|$)
    """),
    narrative_verbs=KeywordPattern(r"""
        is are was were has had will would \w{2,}[^e\W]ed said told came went began fell took made
        got saw ran sat stood lay left found knew grew spread kept became
    """),
    relative_pronouns=KeywordPattern("who that which where"),
    small_talk={
        "about": KeywordPattern(r"""
            help(?:_me)? (?:i_need|need)_help start menu instructions? commands info test(?:ing)?
            what(?:_else)?_(?:can|do|should|could)_(?:you|u|i|this_bot|it)_(?:do|write|type|send\
                |say)(?:_(?:here|now|for_me|with_you))?
            (?:who|what)_(?:are|r)_(?:you|u)(?:_for)?
            who_(?:made|created|built|wrote)_(?:you|this(?:_bot)?)
            what(?:'?s|_is)_(?:this|it|your_name)(?:_bot)?(?:_(?:for|about))?
            what_(?:does|can)_(?:this|the|it)(?:_bot)?_do
            how_(?:does|do)_(?:this|it|you|the)(?:_(?:bot|thing))?_works? how_(?:it|this)_works
            how_(?:do_i|can_i|to|should_i)_(?:use|start|begin|play|ask|get|write|make|change)(?:_\
                (?:you|this|it|the_\w+|bot|an?_\w+|started))*
            are_(?:you|u)_(?:an?_)?(?:bot|robot|ai|human|real|person|chatgpt|gpt|free|there|alive\
                |working)
            is_(?:this|it)_(?:an?_)?(?:bot|free|working|chatgpt)
            (?:what|which)_(?:languages?|models?)_(?:\w+_){1,2}you(?:_\w+)?
            (?:do|can)_you_(?:speak|know|understand|write_in)_\w+ can_you_help(?:_me)?
            (?:do|can)_you_write_(?:stories|poems) i_(?:don'?t|do_not)_(?:understand|get_it)
            tell_me_(?:about_(?:yourself|you|this_bot)|what_you_(?:can_)?do) what_now
        """),
        "thanks": KeywordPattern(r"""
            (?:many_)?thanks?(?:_(?:you|u))?(?:_(?:a_lot|(?:so|very)_much))?(?:_for_(?:the|this\
                |that|your)(?:_\w+){0,2})?
            thx ty tysm cheers (?:(?:that|this|it)(?:'s|_is|_was)_)?(?:so_|very_|really_)?(?:great\
                |awesome|amazing|cool|nice|perfect|lovely|brilliant|wonderful|excellent|beautiful)\
                (?:_(?:story|job|one|work))?
            (?:i_)?(?:love|like)d?_(?:it|this|that)(?:_story)? well_done
            good_(?:job|story|one|bot|work) wow
        """),
        "greeting": KeywordPattern(r"""
            hi+ he+y+ hel+o+ hiya howdy yo greetings good_(?:morning|afternoon|evening|day)
            how_(?:are|r)_(?:you|u)(?:_(?:doing|today))? what'?s_up how'?s_it_going sup
            nice_to_meet_you
        """),
        "farewell": KeywordPattern(
            r"(?:good[-\s]?)?bye see_(?:you|ya)(?:_(?:later|soon|tomorrow))? good[-\s]?night"
        ),
        "remark": KeywordPattern(r"""
            ok(?:ay)? k yes yeah yep no nope sure fine good alright got_it i_see never\s?mind lol
            (?:ha)+h? hm+ oh oops sorry
        """),
    },
    bot_topics=KeywordPattern(r"""
        bot list (?:my|the|many|which|what)_(?:words|phrases) file upload settings costs? pay free
        languages? commands? stories you_(?:write|do|work|use|make|store|keep|support|remember)
        (?:i|we)_(?:use|type|send|paste|play|change|add|choose|start)
    """),
    fillers=KeywordPattern(r"""
        please pls plz bot there everyone all again so and but well um now a_(?:little_)?bit
        a_little
        much even slightly way very it make
    """),
    commands={
        "again": KeywordPattern(
            r"(?:try_)?again once_more one_more_time another_(?:one|version) retry redo"
        ),
        "finish": KeywordPattern(rf"""
            (?:finish|end)_(?:it|the_{_STORY}) finish the_end write_(?:an|the)_ending wrap_it_up
        """),
        "undo": KeywordPattern(r"undo(?:_(?:it|that|this))?"),
        "notes": KeywordPattern("notes characters"),
        "exercise": KeywordPattern("exercise"),
        "export": KeywordPattern("export download"),
    },
    meta_words=KeywordPattern(r"""
        i me my we us our you your this it's that's too should please instead better
        ^(?:it|that)_(?:is|was) stor(?:y|ies) text ending end beginning middle part sentences?
        words? plot characters? names? title version
    """),
    part_request_words=KeywordPattern(r"""
        write give add tell want need hear see can could let'?s don'?t do did what happens? next
        then after more further another second third two three chapter bit piece episode stop go
        keep last final finale finish conclude conclusion close bring wrap round up off time enough
    """),
    direction_prefixes=KeywordPattern(r"and but please so_that (?:reveal|show|say)_that"),
    longer=KeywordPattern(
        r"longer lengthen expand too_short more_details? more_detailed twice_as_long"
    ),
    shorter=KeywordPattern(r"shorter shorten briefer too_long more_concise cut_it(?:_down)?"),
    continue_keywords=KeywordPattern(rf"""
        continue(?:_the_story)? go_on keep_going carry_on more{_AT_END} next and_then{_AT_END}
        (?:then_)?what(?:'s|_happen(?:s|ed))_(?:next|then) then_what
    """),
    genre_prefixes=KeywordPattern(
        r"(?:as|like|into|in)(?:_an?)? an? more style story (?:can|could)_you turn tell"
    ),
    style_change_patterns=KeywordPattern(r"""
        funnier sillier simpler easier
        (?:it|this|story)_(?:more_|as_|into_)?(?:an?_)?(?:funny|simple|myster\w+|sci\S+|fairy\
            |bedtime|news)
    """),
    length_change_patterns=KeywordPattern(
        r"(?:it|this|story|and)_(?:a_bit_|much_|a_little_)?(?:longer|shorter) too_(?:short|long)"
    ),
    negations=KeywordPattern(r"not no less without don'?t too_(?!short|long)\w+"),
)
