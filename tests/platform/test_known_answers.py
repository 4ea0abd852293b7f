"""A device whose arithmetic would give other bits is refused, with the reason."""

import harness
import pytest
from calls import RIGHT, argmax_on, argmax_on_each

UNFUSED = "return fma(a, b, c);=>return a * b + c;"
WIDENED_FMA = "return fmaf(a, b, c);=>return (double)a * b + c;"
ROUGH_ROOT = "return sqrtf(x);=>return x / sqrtf(x);"
REASSOCIATE = "(a + c) - a=>c"
CONTRACT = "--fmad=false=>--fmad=true"
FLUSHING_FMA = "flushes subnormals in a float32 fma"
NO_SIGNS = "ignores the sign of float32 zeros"
FINITE = "mishandles float32 infinities or NaNs"


def pocl_with(flag):
    return {"POCL_EXTRA_BUILD_FLAGS": flag}


def fma_that_flushes(operand):
    """A float32 fma that is right but for one of `a`, `b`, `c` and `result`."""

    def flushed(name, text):
        is_tiny = f"-0x1p-126f < {text} && {text} < 0x1p-126f"
        return f"({is_tiny} ? 0 * {text} : {text})" if name == operand else text

    fma = f"fmaf({', '.join(flushed(name, name) for name in 'abc')})"
    return {"STANDIN_EDIT": f"return fmaf(a, b, c);=>return {flushed('result', fma)};"}


def hiding(bit):
    return {"OPENCL_LAYERS": harness.BUILD / "libopencl_layer.so", "LAYER_HIDDEN_FP_CONFIG": bit}


@pytest.mark.parametrize(
    ("device", "variables", "reason"),
    [
        ("opencl:0", pocl_with("-cl-denorms-are-zero"), "flushes float32 subnormals to zero"),
        ("opencl:0", pocl_with("-cl-no-signed-zeros"), NO_SIGNS),
        ("opencl:0", pocl_with("-cl-finite-math-only"), FINITE),
        ("opencl:0", pocl_with("-cl-unsafe-math-optimizations"), NO_SIGNS),
        ("opencl:0", pocl_with("-cl-fast-relaxed-math"), FINITE),
        ("opencl:0", pocl_with("-cl-single-precision-constant"), "narrows float64 constants"),
        ("opencl:0", hiding(1), "does not promise float32 subnormals"),
        ("opencl:0", hiding(2), "does not promise float32 infinities and NaNs"),
        ("opencl:0", hiding(4), "does not promise to round float32 to nearest"),
        *(("cuda:0", fma_that_flushes(one), FLUSHING_FMA) for one in ("a", "b", "c", "result")),
        ("cuda:0", {"STANDIN_EDIT": "a / 7=>a * (one / 7)"}, "misrounds float64 division"),
        ("cuda:0", {"STANDIN_EDIT": WIDENED_FMA}, "rounds twice in a float32 fma"),
        ("cuda:0", {"STANDIN_EDIT": CONTRACT}, "contracts a float32 multiply and add"),
        ("cuda:0", {"STANDIN_ROUND_UP": 1}, "does not round float64 to nearest, ties to even"),
        ("cuda:0", {"STANDIN_EDIT": UNFUSED}, "rounds twice in a float64 fma"),
        ("cuda:0", {"STANDIN_EDIT": ROUGH_ROOT}, "misrounds float32 square roots"),
        ("cuda:0", {"STANDIN_EDIT": REASSOCIATE}, "reorders float32 additions"),
        ("cuda:0", {"STANDIN_EDIT": "a / b=>a * (1 / b)"}, "misrounds float32 division"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unfit_device_is_refused_despite_a_warm_cache(isolated, device, variables, reason):
    assert isolated(argmax_on, device) == RIGHT
    first, again, on_cpu = isolated(argmax_on_each, device, device, "cpu", **variables)
    assert first.startswith(f"DeviceError: argmax: device '{device}' is refused")
    assert f"it {reason}" in first
    assert again == first
    assert on_cpu == RIGHT


@pytest.mark.parametrize(
    ("expression", "folded", "reason"),
    [
        ("a + zero", "a", NO_SIGNS),
        ("zero - a", "-a", NO_SIGNS),
        ("-(a - b)", "b - a", NO_SIGNS),
        ("a * zero", "zero", NO_SIGNS),
        ("sb_fma_##type(a, b, zero)", "a * b", NO_SIGNS),
        ("sb_fma_##type(a, zero, c)", "c", FINITE),
        ("a - a", "zero", FINITE),
        ("a / a", "one", FINITE),
        ("a != a ? one : zero", "zero", FINITE),
    ],
)
def test_each_fold_is_found_alone(isolated, expression, folded, reason):
    edit = f"return {expression};=>return {folded};"
    assert f"it {reason}" in isolated(argmax_on, "cuda:0", STANDIN_EDIT=edit)


# The last hides CL_FP_FMA, which a processor without the instruction rightly lacks.
@pytest.mark.parametrize("variables", [pocl_with("-cl-opt-disable"), hiding(32)])
def test_an_honest_device_is_admitted(isolated, variables):
    assert isolated(argmax_on, "opencl:0", **variables) == RIGHT


def test_only_the_faults_found_are_named(isolated):
    message = isolated(argmax_on, "cuda:0", STANDIN_EDIT=UNFUSED)
    assert message.endswith("other bits: it rounds twice in a float64 fma")
