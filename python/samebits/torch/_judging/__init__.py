"""Puts PyTorch's functions, calls and compiled regions to the judge."""
