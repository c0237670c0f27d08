"""Evaluates the grammar rules on held-out data. `pytest -s` prints the treebank rates."""

import json
import lzma
from collections import Counter

from c2t import languages
from c2t.languages.matching import find_occurrences
from c2t.languages.text import normalize_for_matching

# «В большой дом» is a valid accusative until the verb follows, and verb government is not modeled.
KNOWN_FALSE_POSITIVES = ["в большо́й до́м он жил"]


def test_validation_accepts_correct_forms_and_rejects_incorrect_forms(reference_data_directory):
    misclassified = []
    for line in (
        (reference_data_directory / "storylines/word-forms.jsonl").read_text("utf-8").splitlines()
    ):
        entry = json.loads(line)
        language = languages.get_language(languages.detect_language(entry["phrase"], "en"))
        for text in entry["right"] + entry["wrong"]:
            placements = find_occurrences(text, entry["phrase"], language)
            if any(language.is_valid_placement(text, placement) for placement in placements) != (
                text in entry["right"]
            ):
                misclassified.append(text)
    assert misclassified == KNOWN_FALSE_POSITIVES


def iter_inflected_words(treebank):
    """Yield (POS, lemma, word, left context, remaining text) for each inflected word."""
    for sentence in treebank.split("\n\n"):
        rows = [line.split("\t") for line in sentence.splitlines() if line[:1].isdigit()]
        words = [row[1] for row in rows]
        for index, (_, word, lemma, word_class, _, features, *_) in enumerate(rows):
            if (
                normalize_for_matching(word) != normalize_for_matching(lemma)
                and lemma.replace("-", "").isalpha()
            ):
                word_class += " plural" * (word_class == "NOUN" and "Number=Sing" not in features)
                yield word_class, lemma, word, " ".join(words[:index]), " ".join(words[index:])


def test_validation_accepts_treebank_forms_of_lemmas(reference_data_directory):
    language = languages.get_language("ru")
    treebank = lzma.decompress(
        (reference_data_directory / "russian/ru_gsd-ud-dev.conllu.xz").read_bytes()
    ).decode()
    word_classes = ("NOUN", "NOUN plural", "ADJ", "VERB")
    total, allowed, generated = Counter(), Counter(), Counter()
    for word_class, lemma, word, before, rest in iter_inflected_words(treebank):
        if word_class in word_classes:
            text = f"{before} {rest}"
            placements = find_occurrences(text, lemma, language, len(before))[:1]
            total[word_class] += 1
            allowed[word_class] += any(
                placement.start == len(before) + 1 and language.is_valid_placement(text, placement)
                for placement in placements
            )
            generated[word_class] += normalize_for_matching(word) in map(
                normalize_for_matching, language.get_surface_forms(lemma)
            )
    for word_class in word_classes:
        allowed_rate, generated_rate = (
            allowed[word_class] / total[word_class],
            generated[word_class] / total[word_class],
        )
        print(
            f"{word_class}: {total[word_class]} words, "
            f"{allowed_rate:.1%} allowed, {generated_rate:.1%} generated"
        )
        assert allowed_rate >= 0.95, word_class
