from random import Random

import pytest

from bot.features.games.rules.modes.decoys import find_decoys
from bot.features.games.rules.state import TextSpan
from c2t import languages


def find_decoy_set(prefix, phrase, suffix, language, count, seed=1):
    passage = [TextSpan(text=prefix), TextSpan(text=phrase, author=1), TextSpan(text=suffix)]
    return set(find_decoys(passage, count, languages.get_language(language), Random(seed)))


@pytest.mark.parametrize(
    ("prefix", "phrase", "suffix", "language", "expected"),
    [
        (
            "He was in the dark forest, and it was by the gate that he noticed a ",
            "sleepy walrus",
            " on a wooden bench.",
            "en",
            {"dark forest", "wooden bench"},
        ),
        (
            "Он долго шёл через тёмный лес и вдруг увидел ",
            "усатого моржа",
            " на деревянной скамейке.",
            "ru",
            {"тёмный лес", "деревянной скамейке"},
        ),
        ("Он быстро выпил чай с лимоном и ", "морж на льдине", " тоже.", "ru", {"чай с лимоном"}),
    ],
)
def test_decoys_match_hidden_phrase_structure(prefix, phrase, suffix, language, expected):
    assert find_decoy_set(prefix, phrase, suffix, language, len(expected)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_decoys_exclude_fragments_and_shared_content_words(seed):
    prefix = "One of the members instead wears a red hat, and his red scarf hid a big "
    decoys = find_decoy_set(prefix, "fat walrus", ". The walruses left 12 men.", "en", 5, seed)
    assert decoys in ({"the members", "red hat"}, {"the members", "red scarf"})
