import pytest

from c2t.languages.text import find_unclosed_quotes


@pytest.mark.parametrize(
    ("text", "closers", "unmatched_count"),
    [
        ('He said "no" twice', "", 0),
        ('He said "no', '"', 0),
        ("Он сказал: «нет (и всё", ")»", 0),
        ("«Читай „Войну“", "»", 0),
        ('No," he said)', "", 2),
    ],
)
def test_find_unclosed_quotes_returns_closers_and_unmatched_count(text, closers, unmatched_count):
    assert find_unclosed_quotes(text) == (closers, unmatched_count)
