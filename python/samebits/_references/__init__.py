"""Reference functions for the judge: their graphs, and tests of kernels against them."""
