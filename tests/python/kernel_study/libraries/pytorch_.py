"""PyTorch's own fused kernels for the CPU, against references that do not call them."""

from dataclasses import replace

_SPELLED_OUT = {"style": ("eager", "upcast")}
_KINDS = (
    "attention",
    "attention",
    "attention_gradients",
    "softmax",
    "cross_entropy",
    "rms_norm",
    "layer_norm",
    "norm_gradients",
    "linear_gelu",
    "convolution",
)
OFFERS = [(kind, _SPELLED_OUT) for kind in _KINDS]


def _keeps_a_narrow_sum(problem):
    """Two kernels are really faulty in 16 bits, whatever the data, so they are left out.

    Layer norm's gradient of its bias over 3,000 rows of ones is 256 in bfloat16 and 2,048 in
    float16. The loss that `nll_loss` sums from 0, 1 and 14 halves of an ulp of 1 is 1.
    """
    if problem.o.dtype == "float32":
        return False
    if problem.kind == "norm_gradients":
        return problem.o.norm == "layer"
    return problem.kind == "cross_entropy" and problem.o.result != "rows"


def run(problem):
    if _keeps_a_narrow_sum(problem):
        return None
    fused = replace(problem, options=problem.options | {"style": "functional"})
    return fused.reference(*problem.inputs)
