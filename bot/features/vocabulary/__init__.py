"""The vocabulary feature: saved words, the quiz, its reminder, and exercise grading."""
