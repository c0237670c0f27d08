"""English keywords for word list parsing."""

from c2t.languages.en.request_keywords import LIST_NOUN, LIST_QUALIFIERS
from c2t.languages.keyword_pattern import KeywordPattern
from c2t.languages.list_keywords import ListKeywords

LIST_KEYWORDS = ListKeywords(
    headings=KeywordPattern(rf"""
        {LIST_QUALIFIERS}(?:(?:useful|irregular|key|sight|common)_)?(?:{LIST_NOUN}|adverbs|glossary\
            |(?:word\s?)?list|word_(?:bank|box|wall))(?:_(?:list|for|of|to|from)(?:_[\w']+){{0,3}})?\
            (?:\W+(?:unit|lesson|week|grade|year|part)_\d+\w?)?
        (?:unit|lesson|module|week|chapter|part|grade|section)_\d+\w?(?:\W{{1,4}}[\w\s]{{0,30}})?
        (?:topic|theme):_[a-z\s]{{1,40}} homework [abc][12](?:_level)? level_[abc][12]
    """),
    opening_words=KeywordPattern(r"""
        once one last yesterday today tomorrow suddenly when then there long dear i he she we they
        it in on at after
    """),
    ordered_markers=KeywordPattern(r"in_(?:(?:this|that|the_(?:same|given))_)?order(?!_to)"),
    column_roles={
        "part_of_speech": KeywordPattern(r"parts?_of_speech pos (?:word_)?class (?<!note\s)type"),
        "ignored": KeywordPattern(r"""
            examples? sentences? context transcription pronunciation phonetics? ipa notes? comments?
            level cefr topic theme category unit lesson date tags? deck id no nr number rank
            frequency count audio sound image picture synonyms? antonyms? past participle plural
            gender aspect v[23] source status language
        """),
        "translation": KeywordPattern("translations? meanings? definitions? gloss back answer"),
        "phrase": KeywordPattern(
            rf"{LIST_NOUN} term headword lemma bare front infinitive base_form v1 verb noun entry"
        ),
        "en": KeywordPattern("english eng?"),
        "ru": KeywordPattern("russian rus?"),
    },
    parts_of_speech={
        "noun": KeywordPattern(r"(?:(?:un)?countable_|plural_)?noun n"),
        "verb": KeywordPattern(r"(?:phrasal_)?verb v vb vt vi phr\.?\s?v phrasal"),
        "adjective": KeywordPattern("adjective adj"),
        "adverb": KeywordPattern("adverb adv"),
        "other": KeywordPattern(r"""
            (?:modal|auxiliary)(?:_v(?:erb)?)? prep(?:osition)? conj(?:unction)? pron(?:oun)?
            det(?:erminer)? exclam(?:ation)? interj(?:ection)? num(?:ber|eral)? phr(?:ase)? idiom
            idm (?:(?:in)?definite_)?article particle expr(?:ession)?
        """),
    },
    grammar_notes=KeywordPattern(r"""
        pl(?:ural)? sing(?:ular)? sg (?:un)?countable (?:in)?formal (?:in)?transitive slang
        irreg(?:ular)? c u bre ame (?-i:AE|BE) uk us
        [abc][12] [sw][123] m f nt masc(?:uline)? fem(?:inine)?
        neut(?:er)? impf? ipf pf perf (?:im)?perfective
    """),
    note_abbreviations=KeywordPattern(r"""
        (?:(?:modal|auxiliary|phr\.?)\s?)?v n vb vt vi adj adv conj pron det exclam interj phr idm
        (?:prep|num|pl|sg|m|f|nt|masc|fem|neut|impf?|ipf|pf|perf|irreg)(?=\.)
        (?<=[а-яё\u0301]\s)[mf]
    """),
    cases=KeywordPattern(r"""
        nom(?:inative)? gen(?:itive)? dat(?:ive)? acc(?:usative)? instr?(?:umental)?
        prep(?:ositional)? loc(?:ative)?
    """),
)
