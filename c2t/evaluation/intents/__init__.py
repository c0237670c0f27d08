"""Labelled chat messages, and the accuracy of intent detection on them."""
