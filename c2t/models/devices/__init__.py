"""Device selection, host and GPU memory management, and CUDA graphs."""
