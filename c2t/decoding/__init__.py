"""Decoding methods. Each is a generator that yields the calls defined in `model_calls`."""
