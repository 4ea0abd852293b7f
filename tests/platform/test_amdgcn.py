"""The kernels as clang compiles them for an AMD GPU, where a missing option is not hidden."""

import re
from concurrent.futures import ThreadPoolExecutor

import harness
import pytest
from ir_audit import forbidden, operations
from survey import kernel_name, sample

SOURCES = harness.ROOT / "src"
PRELUDE = (SOURCES / "device" / "prelude_opencl.cl").read_text()
END_OF_CUDA_PRELUDE = (SOURCES / "device" / "prelude_cuda.cl").read_text()[-200:]
CLANG = "clang -x cl -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -S -emit-llvm -o - -"
EXACT_DIVISION = "-cl-fp32-correctly-rounded-divide-sqrt"


@pytest.fixture(scope="module")
def options(built):
    return harness.output_of([harness.BUILD / "opencl_options"]).strip()


def compile_opencl(source, options):
    return harness.output_of([*CLANG.split(), *options.split()], input=source)


def constants_of(image):
    """The macros that specialise a kernel open its text, in either language."""
    return re.match(r"(#define .*\n)+", image.source).group()


@pytest.fixture(scope="module")
def probe(survey, options):
    """Compiles a statement as the library would, but for one change to the prelude or options."""
    constants = constants_of(next(iter(survey.images.values())))

    def compile_statement(statement, change=("", "")):
        kernel = f"SB_KERNEL probe(__global float* x, __global ulong* n) {{ {statement}; }}"
        assert change[0] in PRELUDE + options
        source = constants + PRELUDE.replace(*change) + kernel
        return compile_opencl(source, options.replace(*change))

    return compile_statement


def test_every_operation_has_one_right_answer(survey, options, every_kernel):
    def compile_kernel(label):
        image = survey.images[label]
        _, found, kernel = image.source.partition(END_OF_CUDA_PRELUDE)
        assert found
        return compile_opencl(constants_of(image) + PRELUDE + kernel, options)

    names = survey.launches if every_kernel else sample(survey.launches)
    labels = sorted({label for name in names for label in survey.launches[name]})
    with ThreadPoolExecutor(harness.CORES) as pool:
        for label, ir in zip(labels, pool.map(compile_kernel, labels), strict=True):
            assert f"amdgpu_kernel void @{kernel_name(label)}(" in ir
            assert forbidden(ir) == [], label


def test_a_barrier_is_inlined_even_without_the_optimiser(probe):
    ir = probe("sb_barrier()", ("-w", "-w -cl-opt-disable"))
    assert re.findall(r"^define .*?@(\w+)", ir, re.M) == ["probe"]
    assert "barrier" in ir


def test_a_multiply_and_an_add_stay_apart(probe):
    found = operations(probe("x[0] = x[1] * x[2] + x[3]"))
    assert [name for name in found if name in ("fmul", "fadd", "call")] == ["fmul", "fadd"]


@pytest.mark.parametrize(
    ("change", "culprit"),
    [
        (("FP_CONTRACT OFF", "FP_CONTRACT DEFAULT"), "llvm.fmuladd.f32"),
        ((EXACT_DIVISION, ""), "!fpmath"),
        (("-w", "-cl-denorms-are-zero"), "denormal-fp-math"),
        (("-w", "-cl-mad-enable"), "less-precise-fpmad"),
        (("-w", "-cl-finite-math-only"), "nnan"),
    ],
    ids=str,
)
def test_the_audit_catches_a_wrong_option(probe, change, culprit):
    statement = "x[0] = x[1] * x[2] + x[3] / x[4]"
    assert forbidden(probe(statement)) == []
    assert culprit in " ".join(forbidden(probe(statement, change)))


@pytest.mark.parametrize(
    ("statement", "culprit"),
    [
        ("x[0] = native_sqrt(x[1])", "native_sqrt"),
        ("x[0] = fmax(x[1], x[2])", "fmax"),
        ("atomic_xchg(x, x[1])", "atomic_xchg"),
    ],
)
def test_the_audit_catches_a_wrong_function(probe, statement, culprit):
    (found,) = forbidden(probe(statement))
    assert culprit in found


def test_the_audit_allows_exact_arithmetic(probe):
    statement = """
        __local int shared;
        x[0] = fma((double)x[1], (double)n[1], -sqrt(1.0 / x[2]));
        atomic_add((__global uint*)n, (uint)clz(n[2])); atomic_or(&shared, (int)mul_hi(n[3], n[4]))
    """
    assert forbidden(probe(statement)) == []
