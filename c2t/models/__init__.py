"""Model loading, vocabulary alignment, the KV cache, precision and device management."""
