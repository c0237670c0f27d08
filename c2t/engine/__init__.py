"""The inference engine: scheduling, continuous batching, logits processing and request handles."""
