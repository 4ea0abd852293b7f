"""Real libraries' CUDA arrays, on a stream that is not the default. `make gpu-check` runs these."""

import numpy as np
import pytest

import samebits as sb
from samebits._arrays import adopt
from samebits._cases import function_named, golden_cases, keywords, outputs_of

# The first use of a kernel or of a size of buffer may wait for the whole device, and hide a race.
ROUNDS = range(3)


def sample(seed):
    return np.random.default_rng(seed).normal(size=(64, 5000)).astype(np.float32)


def test_an_input_is_read_in_place(framework):
    x = framework.upload(sample(0))
    tensor = adopt("test", x)[0]
    assert tensor.device == "cuda:0"
    assert tensor.__cuda_array_interface__["data"][0] == framework.address(x)


@pytest.mark.parametrize("device", [None, "cpu"])
def test_we_wait_for_the_input(framework, device):
    for seed in ROUNDS:
        x, source = framework.upload(sample(99)), framework.upload(sample(seed))
        framework.stall_side_stream()
        framework.queue_copy(x, source)
        result = sb.argmax(x, axis=1, device=device)
        assert isinstance(result, framework.array_type)
        assert framework.to_host(result).tolist() == sample(seed).argmax(axis=1).tolist()


def test_the_caller_waits_for_us(framework):
    for seed in ROUNDS:
        x, other = framework.upload(sample(seed)), framework.upload(sample(99))
        framework.stall_default_stream()
        result = sb.argmax(x, axis=1)
        framework.queue_copy(x, other)
        assert framework.to_host(result).tolist() == sample(seed).argmax(axis=1).tolist()


def test_a_dropped_result_survives_its_reader(framework):
    for seed in ROUNDS:
        x, other = framework.upload(sample(seed)), sb.to_device(sample(99), "cuda:0")
        kept = framework.upload(np.zeros(64, np.int64))
        result = sb.argmax(x, axis=1)
        framework.stall_side_stream()
        framework.queue_copy(kept, result)
        del result
        sb.argmax(other, axis=1).numpy()
        assert framework.to_host(kept).tolist() == sample(seed).argmax(axis=1).tolist()


def test_the_cases_through_the_public_functions(framework):
    # Types and shapes that every one of these libraries can hold.
    def is_plain(tensor):
        return tensor.dtype in ("float32", "float64", "int32") and min(tensor.shape, default=0) > 0

    cases = [case for case in golden_cases() if case.small and all(map(is_plain, case.inputs()))]
    cases = [case for case in cases if keywords(case).get("dtype") != "bfloat16"]
    assert cases
    for case in cases:
        arrays = [framework.upload(tensor.numpy().copy()) for tensor in case.inputs()]
        got = outputs_of(function_named(case.operation)(*arrays, **keywords(case)))
        expected = case.run(case.inputs(), "cpu:reference")
        digests = [sb.digest(framework.to_host(output)) for output in got]
        assert digests == list(map(sb.digest, expected)), case.name
