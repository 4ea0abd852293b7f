"""Assertions for test suites."""

from samebits._judge import assert_valid
from samebits._references.kernel_test import KernelFailure, assert_kernel

__all__ = ["KernelFailure", "assert_kernel", "assert_valid"]
