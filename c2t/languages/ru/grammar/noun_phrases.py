"""Rule-based Russian noun phrase chunker: «старый дом», «дом отца», «чай с лимоном»."""

from collections.abc import Iterator, Sequence

from c2t.languages.ru.grammar.morphology import has_agreement, parse_word
from c2t.languages.ru.grammar.prepositions import GOVERNED_CASES
from c2t.languages.text import to_word_set

# Pronouns that decline like adjectives but often occur without a noun.
_PRONOUNS = to_word_set("который какой чей весь сам это то его ее их")


def find_noun_phrase_ranges(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    for index, word in enumerate(words):
        if not _is_noun(word):
            continue
        start = index
        while start and _is_modifier_of(words[start - 1], word):
            start -= 1
            yield start, index + 1
        after = words[index + 1 : index + 3]
        if after and _is_noun(after[0]) and "gent" in parse_word(after[0])[0].tags:
            yield index, index + 2
        elif len(after) == 2 and after[0] in GOVERNED_CASES and _is_noun(after[1]):
            yield index, index + 3


def _is_noun(word: str) -> bool:
    return word not in GOVERNED_CASES and "NOUN" in parse_word(word)[0].tags


def _is_modifier_of(word: str, noun: str) -> bool:
    best_parse = parse_word(word)[0]
    if not best_parse.is_modifier or _PRONOUNS & {word, best_parse.lemma}:
        return False
    return any(
        word_parse.is_modifier
        and "NOUN" in noun_parse.tags
        and has_agreement(word_parse.tags, noun_parse.tags)
        for word_parse in parse_word(word)
        for noun_parse in parse_word(noun)
    )
