"""Other libraries' CUDA arrays, on streams that ours does not wait for unless told to."""

import foreign
import numpy as np
import pytest

import samebits as sb

X = np.random.default_rng(1).normal(size=(40, 300)).astype(np.float32)
EXPECTED = X.argmax(axis=1).tolist()
OTHER = np.ascontiguousarray(X[::-1])
KINDS = {
    "dlpack": (foreign.DlpackArray, foreign.from_dlpack),
    "interface": (foreign.InterfaceArray, foreign.from_interface),
}
# More results than the pool keeps, so that it must let go of some.
MANY = 300

each_kind = pytest.mark.parametrize("kind", KINDS)


def warm_up(device=0):
    """Opening a device waits for our stream, which would hide a missing wait."""
    # Not on X, whose answer would linger in the pool's buffers.
    sb.argmax(OTHER, axis=1, device=f"cuda:{device}")


def as_foreign(result, kind):
    return KINDS[kind][1](result) if isinstance(result, sb.Tensor) else result


def compute_in_place(kind, device, offset):
    warm_up(device)
    with foreign.side_stream(device):
        x = KINDS[kind][0].late(X, offset)
        result = sb.argmax(x, axis=1)
        # A copy through the host, or any wait by it, would have run the producer's work.
        return x.is_busy(), type(result).__name__, as_foreign(result, kind).to_host().tolist()


@pytest.mark.parametrize(("device", "offset"), [(0, 0), (1, 4)])
@pytest.mark.parametrize(("kind", "returned"), [("dlpack", "DlpackArray"), ("interface", "Tensor")])
def test_an_input_is_used_in_place_and_in_order(isolated, kind, returned, device, offset):
    assert isolated(compute_in_place, kind, device, offset) == [True, returned, EXPECTED]


def compute_elsewhere(kind, device):
    warm_up()
    with foreign.side_stream():
        result = sb.argmax(KINDS[kind][0].late(X), axis=1, device=device)
        return as_foreign(result, kind).to_host().tolist()


@each_kind
@pytest.mark.parametrize("device", ["cpu", "cuda:1"])
def test_a_result_returns_to_its_input_device(isolated, kind, device):
    assert isolated(compute_elsewhere, kind, device) == EXPECTED


class SilentArray(foreign.InterfaceArray):
    @property
    def __cuda_array_interface__(self):
        return super().__cuda_array_interface__ | {"stream": None}


def read_on_our_stream(silent):
    warm_up()
    with foreign.side_stream():
        x = (SilentArray if silent else foreign.InterfaceArray).late(X)
        return sb.argmax(x, axis=1).numpy().tolist()


def test_we_wait_for_the_stream_that_the_interface_names(isolated):
    assert isolated(read_on_our_stream, False) == EXPECTED
    assert isolated(read_on_our_stream, True) != EXPECTED


def overwrite_after_the_call(kind):
    warm_up()
    with foreign.side_stream():
        x = KINDS[kind][0].late(X)
        result = sb.argmax(x, axis=1)
        x.queue_write(OTHER)
        x.finish()
        return as_foreign(result, kind).to_host().tolist()


@each_kind
def test_the_producer_may_overwrite_its_input_after_the_call(isolated, kind):
    assert isolated(overwrite_after_the_call, kind) == EXPECTED


def drop_while_read(kind, later_calls):
    x, other = sb.to_device(X, "cuda:0"), sb.to_device(OTHER, "cuda:0")
    with foreign.side_stream():
        lent = KINDS[kind][1](sb.argmax(x, axis=1))
        reading = lent.queue_read()
        lent.owner = None
        # These want a buffer of the very size that was just dropped.
        sb.argmax(other, axis=1).numpy()
        for _ in range(later_calls):
            KINDS[kind][1](sb.argmax(other, axis=1))
        sb.argmax(other, axis=1).numpy()
        lent.finish()
        return reading.tolist()


@each_kind
@pytest.mark.parametrize("later_calls", [0, MANY])
def test_a_lent_buffer_is_neither_reused_nor_freed_early(isolated, kind, later_calls):
    assert isolated(drop_while_read, kind, later_calls) == EXPECTED


def count_addresses(calls):
    x = sb.to_device(X[:2], "cuda:0")
    with foreign.side_stream():
        return len({foreign.from_dlpack(sb.argmax(x, axis=1)).address for _ in range(calls)})


def test_lent_buffers_are_reused_once_the_device_has_passed_them(isolated):
    assert isolated(count_addresses, 20) == 20
    assert isolated(count_addresses, 20, STANDIN_EAGER=1) == 1


def drop_while_queued():
    x = sb.to_device(X, "cuda:0")
    queued = [sb.argmax(x, axis=1) for _ in range(MANY)]
    kept = queued.pop()
    del x, queued
    return kept.numpy().tolist()


def test_tensors_may_be_dropped_while_our_work_is_queued(isolated):
    assert isolated(drop_while_queued) == EXPECTED
