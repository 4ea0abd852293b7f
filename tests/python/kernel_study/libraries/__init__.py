"""Real libraries, each imported only when a case needs it.

A library has `OFFERS`, pairs of a kind and the options that it needs, and `run(problem)`, which
gives the outputs, or None if it cannot take that problem.
"""

import importlib

OPTIONAL = ("inductor", "jax", "onnxruntime", "triton")


def load(source):
    return importlib.import_module(f"{__name__}.{source}_")
