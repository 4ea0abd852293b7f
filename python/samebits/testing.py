"""Assertions for test suites."""

from samebits._judge import assert_valid

__all__ = ["assert_valid"]
