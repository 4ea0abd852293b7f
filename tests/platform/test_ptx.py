"""Every kernel as NVRTC compiles it for sm_90, with the library's own options."""

import re

import pytest
from images import compile_cuda
from ptx_audit import forbidden, frame_bytes, instructions, local_bytes, registers, widest
from survey import kernel_name


@pytest.fixture(scope="module")
def probe(survey):
    """Compiles a statement with the options that the library used, of which one may be changed."""
    (options,) = {image.options for image in survey.images.values()}

    def compile_statement(statement, change=("", ""), real="float"):
        source = f'extern "C" __global__ void probe({real}* x, int i) {{ {statement}; }}'
        assert change[0] in options
        return compile_cuda(source, options.replace(*change).split())

    return compile_statement


def test_every_instruction_has_one_right_answer(survey):
    for label, image in survey.images.items():
        assert "ret" in instructions(image.ptx), label
        assert forbidden(image.ptx) == [], label


def test_no_macro_has_two_meanings(survey, probe):
    assert [label for label, image in survey.images.items() if "redefinition" in image.log] == []
    assert "redefinition" in probe("\n#define A 1\n#define A 2\n").log


def defines(image, **constants):
    return all(f"#define SB_{name} {value}\n" in image.source for name, value in constants.items())


def builds(survey, kernel, **constants):
    found = [
        image
        for label, image in survey.images.items()
        if kernel_name(label) == kernel and defines(image, **constants)
    ]
    assert found, f"no case reaches {kernel} with {constants}"
    return found


def count(pattern, image):
    return sum(bool(re.match(pattern, name)) for name in instructions(image.ptx))


def packet_size(image):
    """Of a kernel that is built for a layout, and otherwise 0."""
    found = re.search(r"#define SB_PACKET (\d+)\n#define SB_RANK", image.source)
    return int(found[1]) if found else 0


def test_no_stack_frame_is_large(survey):
    frames = {label: frame_bytes(image.log) for label, image in survey.images.items()}
    assert {label: size for label, size in frames.items() if size > 256} == {}


def test_only_a_kernel_with_a_slow_route_spills_more_than_a_word(survey):
    def has_slow_route(label, image):
        is_exact = defines(image, STATE=1) or kernel_name(label) == "fused_rows"
        return is_exact or "sb_wide_multiply" in image.ptx

    sizes = {
        label: local_bytes(image.log)
        for label, image in survey.images.items()
        if not has_slow_route(label, image)
    }
    assert {label: size for label, size in sizes.items() if size > 16} == {}


def test_no_outlined_function_holds_a_barrier(survey):
    outlined = [
        function
        for image in survey.images.values()
        for function in re.findall(r"^\.func.*?^}", image.ptx, re.M | re.S)
        if ".entry" not in function
    ]
    assert outlined
    assert [function for function in outlined if re.search(r"\b(bar|shfl)\.", function)] == []


@pytest.mark.parametrize(
    ("kernel", "constants"),
    [
        ("find_extremes", {}),
        ("longest_runs", {}),
        ("merge_best", {}),
        ("running_leaders", {}),
        ("reduce_terms", {"STATE": 0}),
        ("reduce_terms", {"STATE": 2}),
        ("scan_terms", {"STATE": 0}),
        ("scan_terms", {"STATE": 2}),
        ("fused_rows", {}),
        ("radix_scatter", {}),
    ],
    ids=str,
)
def test_a_team_combines_by_shuffles(survey, kernel, constants):
    assert all(count(r"shfl\.sync", image) for image in builds(survey, kernel, **constants))


def test_a_step_of_a_product_has_one_barrier(survey):
    assert {count(r"bar\.sync", image) for image in builds(survey, "multiply_tiles")} == {1}


@pytest.mark.parametrize("kernel", ["map_packets", "fused_map", "fused_batch"])
def test_a_kernel_built_for_a_layout_is_lean(survey, kernel):
    images = list(filter(packet_size, builds(survey, kernel)))
    assert max(registers(image.log) for image in images) <= 64
    in_packets = [image for image in images if packet_size(image) > 1]
    assert {max(widest("ld", image.ptx), widest("st", image.ptx)) for image in in_packets} == {16}
    for access in ("ld", "st"):
        assert max(widest(access, image.ptx) for image in in_packets) == 16


@pytest.mark.parametrize(
    "kernel", ["map_packets", "map_elements", "cast_storage", "move_by_index", "fused_batch"]
)
def test_an_element_is_found_without_a_division(survey, kernel):
    assert not any(count(r"(div|rem)\.[su]", image) for image in builds(survey, kernel))


def test_two_work_groups_fit_a_multiprocessor(survey):
    # Of 65,536 registers. A large tile's 64 totals and 64 chains alone take a thread's share.
    share = 65536 // (2 * 256)
    crowded = {label for label, image in survey.images.items() if registers(image.log) > share}
    assert {label for label in crowded if not defines(survey.images[label], SPAN=8)} == set()


@pytest.mark.parametrize(
    ("kernel", "constants", "width"),
    [
        ("find_extremes", {}, 16),
        ("reduce_terms", {"WORDS": 3, "INPUT_BYTES": 2}, 16),
        ("reduce_terms", {"WORDS": 3, "INPUT_BYTES": 4}, 16),
        ("multiply_tiles", {"BYTES": 8}, 16),
        ("multiply_tiles", {"BYTES": 4}, 16),
        ("multiply_tiles", {"BYTES": 2}, 8),
    ],
    ids=str,
)
def test_contiguous_input_is_loaded_in_packets(survey, kernel, constants, width):
    assert {widest("ld", image.ptx) for image in builds(survey, kernel, **constants)} == {width}


@pytest.mark.parametrize(("real", "suffix"), [("float", "f32"), ("double", "f64")])
def test_a_multiply_and_an_add_stay_apart(probe, real, suffix):
    statement = "x[0] = x[1] * x[2] + x[3]"

    def arithmetic(image):
        return [name for name in instructions(image.ptx) if name.endswith(f".rn.{suffix}")]

    assert arithmetic(probe(statement, real=real)) == [f"mul.rn.{suffix}", f"add.rn.{suffix}"]
    assert arithmetic(probe(statement, ("--fmad=false", ""), real)) == [f"fma.rn.{suffix}"]


@pytest.mark.parametrize(
    ("statement", "change", "culprit"),
    [
        ("x[0] = x[1] + x[2]", ("fmad=false", "fmad=true"), "add.f32"),
        ("x[0] = x[1] * x[2]", ("ftz=false", "ftz=true"), "mul.rn.ftz.f32"),
        ("x[0] = x[1] / x[2]", ("div=true", "div=false"), "div.full.f32"),
        ("x[0] = sqrtf(x[1])", ("sqrt=true", "sqrt=false"), "sqrt.approx.f32"),
    ],
)
def test_the_audit_catches_a_wrong_option(probe, statement, change, culprit):
    assert forbidden(probe(statement).ptx) == []
    assert forbidden(probe(statement, change).ptx) == [culprit]


@pytest.mark.parametrize(
    ("statement", "culprit"),
    [
        ("x[0] = __expf(x[1])", "ex2.approx.f32"),
        ("x[0] = fmaxf(x[1], x[2])", "max.f32"),
        ("atomicAdd(x, x[1])", "atom.global.add.f32"),
        ("atomicCAS((int*)x, i, 1)", "atom.global.cas.b32"),
        ('asm("{ tanh.approx.f32 %0, %0; }" : "+f"(x[0]))', "tanh.approx.f32"),
    ],
)
def test_the_audit_catches_a_wrong_function(probe, statement, culprit):
    assert forbidden(probe(statement).ptx) == [culprit]


def test_the_audit_allows_exact_arithmetic(probe):
    statement = """
        struct Far { __device__ __noinline__ static double of(double a) { return a * a; } };
        x[8] = Far::of(x[9]);
        x[0] = fma(x[1], (double)(float)x[2], -sqrt(1 / x[3])) + __dadd_ru(x[4], (long long)x[5]);
        atomicAdd((unsigned*)x, __clzll(i));
        atomicOr((unsigned*)x, __umul64hi(i, x[6] < x[7] ? i : 5))
    """
    assert forbidden(probe(statement, real="double").ptx) == []


def test_the_audit_catches_a_stack_frame(probe):
    statement = "float own[99] = {}; for (int j = 0; j < i; ++j) own[(int)x[j]] += j; *x = own[i]"
    log = probe(statement).log
    assert local_bytes(log) >= frame_bytes(log) > 256
