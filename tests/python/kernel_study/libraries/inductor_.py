"""References compiled by Inductor for the CPU.

Compiling takes seconds, so a few programs with fixed options serve every size.
"""

from functools import cache

import torch
from torch.fx.experimental import _config as shape_config

from kernel_study.cases import drawn
from kernel_study.draws import seeded
from kernel_study.kinds import norms
from kernel_study.kinds.kind import with_gradients


def _program(kind, dtype, style, **options):
    return kind, {"dtype": dtype, "style": style, **options}


OFFERS = [
    _program("attention", "bfloat16", "eager", mask="causal", groups=1, scale=0.1),
    _program("softmax", "float32", "functional", scale=0.7),
    _program("cross_entropy", "bfloat16", "eager", result="rows", smoothing=0.1),
    _program("rms_norm", "bfloat16", "upcast", eps=1e-6),
    _program("layer_norm", "float32", "functional", eps=1e-5),
    _program("norm_gradients", "float16", "upcast", norm="rms", eps=1e-5),
    _program("rotary", "float16", "eager", given="tables", pairs="halves"),
    _program("linear_gelu", "float32", "functional", approximate="none"),
    _program("swiglu", "float16", "eager", span="gate"),
    _program("norm_float8", "bfloat16", "upcast", eps=1e-6, scaling="rows", format="float8_e4m3fn"),
]


@cache
def _compiled(kind):
    """Always from the same example, since the first sizes steer the generated code."""
    example = drawn(kind, seeded("inductor", kind), dict(OFFERS)[kind])
    options = {"compile_threads": 1}
    if kind == "norm_gradients":
        forward = torch.compile(norms.rms_reference(example.o), dynamic=True, options=options)
        program = with_gradients(forward, 2)
    else:
        program = torch.compile(example.reference, dynamic=True, fullgraph=True, options=options)
    with shape_config.patch(use_duck_shape=False):
        program(*example.inputs)
    return program


def run(problem):
    program = _compiled(problem.kind)
    try:
        with torch.compiler.set_stance("fail_on_recompile"):
            return program(*problem.inputs)
    except RuntimeError as error:
        if "recompile" not in str(error):
            raise
        return None
