"""Traces of PyTorch runs: their format, and the comparison of two. None of it needs PyTorch."""
