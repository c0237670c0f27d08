"""Prints the accuracy of intent detection: `python -m c2t.evaluation.intents dev|test`."""

import sys
from collections import Counter

from c2t import Writer
from c2t.evaluation.intents.dataset import get_outcome, load_examples
from c2t.intents.classifier import score_labels
from c2t.intents.rules import analyze_message

if __name__ == "__main__":
    with Writer() as writer:
        for language in writer.settings.languages:
            outcome_counts: Counter[str] = Counter()
            for example in load_examples(sys.argv[1], language):
                intent = analyze_message(example.text, example.scope, language).intent
                probabilities = {} if intent else score_labels(writer, example.text, language)
                outcome_counts[get_outcome(example, language, intent, probabilities)] += 1
            print(language, dict(outcome_counts))
