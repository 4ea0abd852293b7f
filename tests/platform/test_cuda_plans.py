"""What a warm call asks of a GPU like the stand-in, which here lists kernels and runs none."""

import numpy as np
import pytest
from plans import planning, stalls

import samebits as sb
from samebits import _core

MULTIPROCESSORS = 132
SHAPES = {
    "square": ((2048, 2048), 1),
    "one long row": ((1, 1 << 22), 1),
    "many tiny rows": ((1 << 20, 4), 1),
    "leading axis": ((2048, 2048), 0),
    "few long columns": ((1 << 20, 4), 0),
}
# With the most launches that each may take at any of the shapes.
ALONG_AN_AXIS = {
    "argmax": (sb.argmax, 2),
    "mode": (sb.mode, 21),
    "sort": (sb.sort, 18),
    "topk": (lambda x, axis: sb.topk(x, 2, axis=axis), 17),
    "cummax": (sb.cummax, 2),
    "sum": (sb.sum, 4),
    "var": (sb.var, 4),
    "cumsum": (sb.cumsum, 4),
    "softmax": (sb.softmax, 10),
    "layer_norm": (lambda x, axis: sb.nn.layer_norm(x, axis=axis), 10),
    "fft": (sb.fft.fft, 3),
}
ADAM = {"step": 3, "lr": 0.1, "beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "weight_decay": 0.1}
ADAM |= {"maximize": False, "decoupled": True}
PRODUCTS = {
    "large": ((2048, 2048), (2048, 2048)),
    "medium": ((1024, 1024), (1024, 1024)),
    "matrix by vector": ((2048, 2048), (2048,)),
    "vector by matrix": ((2048,), (2048, 2048)),
    "skinny": ((8, 2048), (2048, 2048)),
    "few long sums": ((16, 1 << 16), (1 << 16, 16)),
    "two vectors": ((1 << 20,), (1 << 20,)),
    "many tiny matrices": ((4096, 4, 4), (4096, 4, 4)),
}


def plan_of(file, function, *shapes, **options):
    inputs = [sb.to_device(np.zeros(shape, np.float32), "cuda:0") for shape in shapes]
    for _ in ("cold", "warm"):
        with planning(file) as lines:
            function(*inputs, **options)
    return lines


def listed_for_host_input(file):
    sb.argmax(np.zeros(3, np.float32), device="cuda:0")
    with planning(file) as lines:
        sb.argmax(np.zeros(5, np.float32), device="cuda:0")
    return lines


def take_plans(file):
    plans = {f"matmul, {name}": plan_of(file, sb.matmul, *PRODUCTS[name]) for name in PRODUCTS}
    for operation, (function, _) in ALONG_AN_AXIS.items():
        for name, (shape, axis) in SHAPES.items():
            plans[f"{operation}, {name}"] = plan_of(file, function, shape, axis=axis)
    return plans


@pytest.fixture(scope="module")
def plans(isolated, survey, tmp_path_factory):
    return isolated(take_plans, str(tmp_path_factory.mktemp("plans") / "plan"))


def test_a_warm_call_neither_allocates_nor_waits(plans):
    assert [call for call, plan in plans.items() if stalls(plan)] == []


def test_allocations_and_waits_are_listed(isolated, survey, tmp_path):
    assert {"allocate", "wait"} <= set(isolated(listed_for_host_input, str(tmp_path / "plan")))


def test_the_input_is_spread_over_every_multiprocessor(plans):
    for call, plan in plans.items():
        # A selection starts by clearing its counters.
        first = next(line for line in plan if not line.startswith("pick_digit"))
        assert int(first.split()[1]) >= MULTIPROCESSORS, call


def test_launches_are_few(plans):
    most = {"matmul": 2} | {name: launches for name, (_, launches) in ALONG_AN_AXIS.items()}
    for call, plan in plans.items():
        assert 0 < len(plan) <= most[call.partition(",")[0]], call


def kernels_of(plan):
    return [line.split("-")[0].split()[0] for line in plan]


def test_only_a_long_row_is_sorted_by_radix(plans):
    for operation in ("sort", "mode"):
        kernels = kernels_of(plans[f"{operation}, one long row"])
        assert (kernels.count("radix_scatter"), kernels.count("merge_runs")) == (4, 0)
        assert "radix_scatter" not in kernels_of(plans[f"{operation}, square"])


def plans_of_maps(file):
    wide = (1024, 1024)
    return [
        plan_of(file, sb.exp, ((1 << 20) + 1,)),
        plan_of(file, sb.add, wide, (1024, 1)),
        plan_of(file, sb.astype, wide, dtype="bfloat16"),
        plan_of(file, sb.nn.gelu, wide),
        plan_of(file, sb.exp, (1024,)),
    ]


def test_a_large_map_is_one_launch_with_four_floats_a_thread(isolated, survey, tmp_path):
    plans = isolated(plans_of_maps, str(tmp_path / "plan"))
    assert [(*kernels_of(plan), int(plan[0].split()[1])) for plan in plans] == [
        ("map_packets", 1025),
        ("map_packets", 1024),
        ("map_packets", 1024),
        ("fused_map", 1024),
        ("map_function", 4),
    ]


def plan_of_index_add(file):
    # A listed kernel does not run, so the range is checked where the index is on the host.
    index = np.zeros(1024, np.uint16)
    return plan_of(file, lambda x, source: sb.index_add(x, index, source), (50257, 8), (1024, 8))


def test_index_add_groups_on_the_device(isolated, survey, tmp_path):
    plan = isolated(plan_of_index_add, str(tmp_path / "plan"))
    assert stalls(plan) == []
    kernels = [kernel for kernel in kernels_of(plan) if kernel != "store_words"]
    assert kernels == ["copy_elements", *["group_index"] * 4, *["reduce_terms"] * 4]


def launches_of_layers(file):
    def adam_step(*arrays):
        graph, values = _core.Graph(), []
        for parameter in zip(*[iter(arrays)] * 4, strict=True):
            state = [graph.input(x.dtype, x.shape) for x in parameter]
            values += _core.layer("adam_step", state, ADAM)
        written = [x for place, x in enumerate(arrays) if place % 4 != 1]
        _core.Program(values).run(list(arrays), written, None)

    x, row = (1024, 768), (768,)
    parameters = [shape for size in range(1, 151) for shape in [(size, 7)] * 4]
    return {
        "gelu": plan_of(file, sb.nn.gelu, (1024, 3072)),
        "softmax": plan_of(file, sb.softmax, x),
        "layer_norm": plan_of(file, sb.nn.layer_norm, x, row, row),
        "rms_norm": plan_of(file, sb.nn.rms_norm, x, row),
        "adam_step": plan_of(file, adam_step, *parameters),
    }


def test_a_layer_is_one_launch_and_150_parameters_step_in_three(isolated, survey, tmp_path):
    plans = isolated(launches_of_layers, str(tmp_path / "plan"))
    kernels = {name: kernels_of(plans[name]) for name in plans}
    assert kernels.pop("gelu") == ["fused_map"]
    assert kernels.pop("adam_step") == ["fused_batch"] * 3
    assert list(kernels.values()) == [["fused_rows"]] * 3
