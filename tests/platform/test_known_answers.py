"""A device whose arithmetic would give other bits is refused, with the reason."""

import platform

import pytest
from calls import RIGHT, argmax_on, argmax_on_each

HOST_FMA = "-mfma" if platform.machine() == "x86_64" else ""
UNFUSED = "'-D__builtin_fma(a,b,c)=(a*b+c)'"
ROUGH_ROOT = "'-D__builtin_sqrtf(x)=(x/(__builtin_sqrtf)(x))'"
REASSOCIATE = "-fassociative-math -fno-signed-zeros -fno-trapping-math"


@pytest.mark.parametrize(
    ("device", "variables", "reason"),
    [
        (
            "opencl:0",
            {"POCL_EXTRA_BUILD_FLAGS": "-cl-denorms-are-zero"},
            "flushes float32 subnormals to zero",
        ),
        (
            "cuda:0",
            {"STANDIN_HOST_FLAGS": f"-O2 -ffp-contract=fast {HOST_FMA}"},
            "contracts a float32 multiply and add",
        ),
        ("cuda:0", {"STANDIN_ROUND_UP": 1}, "does not round float64 to nearest, ties to even"),
        ("cuda:0", {"STANDIN_HOST_FLAGS": UNFUSED}, "rounds twice in a float64 fma"),
        ("cuda:0", {"STANDIN_HOST_FLAGS": ROUGH_ROOT}, "misrounds float32 square roots"),
        ("cuda:0", {"STANDIN_HOST_FLAGS": REASSOCIATE}, "reorders float32 additions"),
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


def test_only_the_faults_found_are_named(isolated):
    message = isolated(argmax_on, "cuda:0", STANDIN_HOST_FLAGS=UNFUSED)
    assert message.endswith("other bits: it rounds twice in a float64 fma")
