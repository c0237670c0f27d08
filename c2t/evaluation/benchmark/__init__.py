"""The benchmarks of `c2t bench`. Each one must run in a new process."""
