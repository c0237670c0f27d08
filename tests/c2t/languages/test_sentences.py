import pytest

from c2t import languages

TEXTS = {
    "en": [
        "So did I.|Then we left.",
        "We met Capt. Hook and The Rev. Smith.|Mr. J. R. Bean came too.",
        "She got an A.|It was plan B.|She likes fruit, e.g. Braeburn apples.",
        'He said "Go."|She went!|Why?',
    ],
    "ru": [
        "Он помог им.|Потом ушёл.",
        "Мы шли в театр им. Пушкина и в МГУ им. Ломоносова.|Шёл снег.",
        "Он дошёл до точки А.|Там ждал проф. Иванов.",
        "Это написал поэт А. С. Пушкин.|Он жил на ул. Мойки…|Давно.",
    ],
}


@pytest.mark.parametrize(("code", "marked"), [(c, text) for c in TEXTS for text in TEXTS[c]])
def test_sentence_end_is_detected_without_lookahead(code, marked):
    language, sentences, text = (
        languages.get_language(code),
        marked.split("|"),
        marked.replace("|", " "),
    )
    word_ends = [offset for offset, char in enumerate(marked) if char in " |"]
    ends = [offset for offset in word_ends if language.is_sentence_end(text[:offset])]
    assert ends == [offset for offset in word_ends if marked[offset] == "|"]
    assert [text[start:end] for start, end in language.find_sentence_spans(text)] == sentences
