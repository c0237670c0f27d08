"""The effect of the option `lambda0` on both algorithms' phrase schedules."""


def get_phrase_rate(lambda0: float) -> float:
    """Return the phrase rate relative to even spacing. It is 1 at the default `lambda0`."""
    return 0.55 + 1.5 * lambda0


def get_sentence_phrase_rate(lambda0: float) -> float:
    """Return the chat model's relative phrase rate for `lambda0`.

    It rises from 0.45, is 1 at the default `lambda0` of 0.3, and has the asymptote 2.1, because
    denser phrases reduce coherence.
    """
    return 0.45 + 1.65 * lambda0 / (lambda0 + 0.6)
