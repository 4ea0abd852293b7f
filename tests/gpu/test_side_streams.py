"""Real libraries' writable CUDA arrays, on a stream that is not the default."""

import numpy as np
import pytest
from frameworks import ROUNDS, sample
from uses import every_use, spoiled

import samebits as sb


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


def test_any_operand_may_be_overwritten_after_the_call(framework):
    wrong = []
    for use in every_use():
        call = use.on(framework.place_ours)
        x, zeros = framework.upload(use.lent), framework.upload(spoiled(use.lent))
        call(x)  # A kernel's first use may wait, and hide a race.
        framework.stall_default_stream()
        results = call(x)
        framework.queue_copy(x, zeros)
        assert not framework.to_host(x).any()
        if not use.is_right(results, framework.read):
            wrong.append(use.name)
    assert wrong == []


def test_the_owner_of_out_waits_for_our_writes(framework):
    for seed in ROUNDS:
        x, out = framework.place_ours(sample(seed)), framework.upload(sample(99))
        framework.stall_default_stream()
        sb.negative(x, out=out)
        assert framework.to_host(out).tobytes() == (-sample(seed)).tobytes()
