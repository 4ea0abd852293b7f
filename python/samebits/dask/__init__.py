"""Lazy reductions of Dask arrays, with the bits of one machine however the array is chunked."""

from samebits.dask._reductions import argmax, argmin, mean, mode, sum, var

__all__ = ["argmax", "argmin", "mean", "mode", "sum", "var"]
