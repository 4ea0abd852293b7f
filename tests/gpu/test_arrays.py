"""Real libraries' CUDA arrays as inputs and results. `make gpu-check` runs these."""

from frameworks import sample
from uses import every_use

import samebits as sb
from samebits._arrays import adopt
from samebits._cases import INTERNAL, function_named, golden_cases, keywords, outputs_of
from samebits._dtypes import STORAGE_TYPES


def test_an_input_is_read_in_place(framework):
    x = framework.upload(sample(0))
    tensor = adopt("test", x)[0]
    assert tensor.device == "cuda:0"
    assert tensor.__cuda_array_interface__["data"][0] == framework.address(x)


def test_a_temporary_is_not_reused_before_we_have_read_it(framework):
    wrong = []
    for use in every_use():
        call = use.on(framework.place_ours)
        call(framework.upload(use.lent))  # A kernel's first use may wait, and hide a race.
        x = framework.upload(use.lent)
        framework.stall_default_stream()
        # The memory returns to the stream that allocated it, which then has no reason to wait.
        with framework.on_another_stream():
            results = call(x)
        del x
        successors = [framework.queue_zeros_like(use.lent) for _ in range(8)]
        framework.finish()
        del successors
        if not use.is_right(results, framework.read):
            wrong.append(use.name)
    assert wrong == []


def test_the_cases_through_the_public_functions(framework):
    # Types and shapes that every one of these libraries can hold.
    def is_plain(tensor):
        return tensor.dtype in ("float32", "float64", "int32") and min(tensor.shape, default=0) > 0

    def is_common(dtype):
        return dtype != "bfloat16" and dtype not in STORAGE_TYPES

    cases = [case for case in golden_cases() if case.small and all(map(is_plain, case.inputs()))]
    cases = [case for case in cases if is_common(keywords(case).get("dtype"))]
    cases = [case for case in cases if case.operation not in INTERNAL]
    assert cases
    for case in cases:
        arrays = [framework.upload(tensor.numpy().copy()) for tensor in case.inputs()]
        got = outputs_of(function_named(case.operation)(*arrays, **keywords(case)))
        expected = case.run(case.inputs(), "cpu:reference")
        digests = [sb.digest(framework.to_host(output)) for output in got]
        assert digests == list(map(sb.digest, expected)), case.name
