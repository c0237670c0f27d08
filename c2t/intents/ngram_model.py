"""Logistic regression on a message's n-grams, trained on first use from the language's examples."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from c2t.intents.labels import LABELS
from c2t.languages.text import TOKEN, normalize_for_matching

_CHARACTER_NGRAM_SIZES = (3, 4, 5)
_NAME_PLACEHOLDER = "zzz"
_ITERATION_COUNT = 150
_LEARNING_RATE, _MOMENTUM, _WEIGHT_DECAY = 0.1, 0.9, 0.001


class NgramModel:
    """Multinomial logistic regression on L2-normalized TF-IDF features."""

    def __init__(self, examples: list[tuple[str, str]]) -> None:
        counts = Counter(feature for text, _ in examples for feature in _extract_features(text))
        self._columns = {feature: column for column, feature in enumerate(counts)}
        self._idf = 1 + np.log(len(examples) / np.array([*counts.values()], np.float32))
        inputs = np.stack(
            [self._vectorize_text(text) for text, _ in examples]
        )  # [examples, features]
        targets = np.array([[label == name for name in LABELS] for _, label in examples])
        # Gradient descent in the dual form, since there are far fewer examples than features.
        gram_matrix = inputs @ inputs.T
        coefficients, velocity = np.zeros((2, *targets.shape), np.float32)
        for _ in range(_ITERATION_COUNT):
            errors = np.exp(compute_log_softmax(gram_matrix @ coefficients)) - targets
            velocity = _MOMENTUM * velocity + errors + _WEIGHT_DECAY * coefficients
            coefficients = coefficients - _LEARNING_RATE * velocity
        self._weights = inputs.T @ coefficients  # [features, labels]

    def score_labels(self, text: str) -> NDArray[np.float32]:
        """Return the log-probability of each of `LABELS`."""
        return compute_log_softmax(self._vectorize_text(text) @ self._weights)

    def _vectorize_text(self, text: str) -> NDArray[np.float32]:
        features = _extract_features(text)
        columns = [self._columns[feature] for feature in features if feature in self._columns]
        vector = np.zeros(len(self._columns), np.float32)
        vector[columns] = self._idf[columns]
        # Out-of-vocabulary features count toward the L2 norm, so a message with many of them gets
        # near-uniform scores.
        squared_norm = vector @ vector + (len(features) - len(columns)) * self._idf.mean() ** 2
        return np.divide(vector, np.sqrt(squared_norm) or 1, dtype=np.float32)


@cache
def load_ngram_model(language: str) -> NgramModel:
    text = files(f"c2t.languages.{language}").joinpath("intent_messages.txt").read_text("utf-8")
    return NgramModel(list(parse_sections(text)))


def parse_sections(text: str) -> Iterator[tuple[str, str]]:
    """Yield each line of `text` with the last `[header]` before it. "#" starts a comment line."""
    header = ""
    for line in text.splitlines():
        if line.startswith("["):
            header = line.strip("[]")
        elif not line.startswith("#"):
            yield line, header


def compute_log_softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.subtract(logits, np.logaddexp.reduce(logits, axis=-1, keepdims=True))


def _extract_features(text: str) -> list[str]:
    """Return the words, word pairs and character n-grams of `text`, with names masked."""
    text = re.sub(r"(?<=\w )[A-ZА-ЯЁ][a-zа-яё]+", _NAME_PLACEHOLDER, text)
    tokens = ["^", *TOKEN.findall(normalize_for_matching(text)), "$"]
    features = [
        *(f"word:{token}" for token in tokens),
        *(f"pair:{left} {right}" for left, right in pairwise(tokens)),
        *(
            padded[start : start + size]
            for padded in (f" {token} " for token in tokens[1:-1])
            for size in _CHARACTER_NGRAM_SIZES
            for start in range(len(padded) - size + 1)
        ),
    ]
    return list(dict.fromkeys(features))
