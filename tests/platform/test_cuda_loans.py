"""Another library's memory stays as it was until our last kernel has used it, and no longer."""

import atexit
import os
import sys
import threading
import weakref

import cuda_client as cuda
import foreign
import numpy as np
import pytest
from uses import every_use, spoiled

import samebits as sb

KINDS = {
    "dlpack": foreign.DlpackArray,
    "interface": foreign.InterfaceArray,
    "opaque": foreign.OpaqueArray,
}
X = np.float32([[1, 7, 3, 3], [4, 0, 2, 9]])
# Only so that a hang becomes a failure.
PATIENCE_SECONDS = 60

each_kind = pytest.mark.parametrize("kind", KINDS)


def on_gpu(host):
    return sb.to_device(host, "cuda:0")


def to_host(array):
    return array.numpy() if isinstance(array, sb.Tensor) else array.to_host()


def overwritten(kind, host, call):
    x = KINDS[kind].late(host)
    results = call(x)
    x.queue_write(spoiled(host))
    x.finish()
    return results


def dropped(kind, host, call):
    """A temporary, whose memory goes at once to other work on another stream."""
    x = KINDS[kind].late(host)
    x.finish()
    with foreign.side_stream():
        successor = foreign.InterfaceArray(x.address, x.shape, x.dtype)
    weakref.finalize(x, lambda: (successor.queue_write(spoiled(host)), successor.finish()))
    return call(x)


HAZARDS = {"overwritten": overwritten, "dropped": dropped}


def wrong_uses(kind, hazard):
    with foreign.side_stream():
        return [
            use.name
            for use in every_use()
            if not use.is_right(HAZARDS[hazard](kind, use.lent, use.on(on_gpu)), to_host)
        ]


@each_kind
@pytest.mark.parametrize("hazard", HAZARDS)
def test_every_operand_of_every_operation(isolated, kind, hazard):
    assert isolated(wrong_uses, kind, hazard) == []


def write_then_read(kind):
    x = on_gpu(X)
    with foreign.side_stream():
        out = KINDS[kind].late(spoiled(X))
        sb.add(x, x, out=out)
        return out.to_host().tolist()


@pytest.mark.parametrize("kind", ["dlpack", "interface"])
def test_the_owner_of_out_waits_for_our_writes(isolated, kind):
    assert isolated(write_then_read, kind) == (X + X).tolist()


def our_stream_is_busy():
    with cuda.on_device(0):
        return cuda.is_busy(cuda.LEGACY_STREAM)


def fail_half_way(kind):
    """Whether our kernels are still queued: for our own input, and once the lender has finished."""
    with pytest.raises(sb.DeviceError, match="fused_rows"):
        sb.nn.attention(*[on_gpu(X)] * 3)
    queued_before_the_failure = our_stream_is_busy()
    with foreign.side_stream():
        x = KINDS[kind].late(X)
        try:
            sb.nn.attention(x, x, x)
        except sb.DeviceError:
            # In here, the traceback still holds the frames of the call.
            x.finish()
            return queued_before_the_failure, our_stream_is_busy()


@each_kind
def test_a_call_that_fails_half_way(isolated, kind, tmp_path_factory):
    broken = {
        "STANDIN_EDIT": "fused_rows(=>planted_error fused_rows(",
        "SAMEBITS_CACHE_DIR": tmp_path_factory.getbasetemp() / "cache without fused_rows",
    }
    assert isolated(fail_half_way, kind, **broken) == [True, False]


def call_after_a_bad_argument():
    with foreign.side_stream():
        x = foreign.DlpackArray.late(X)
        with pytest.raises(TypeError) as holding_the_loan:
            sb.argmax(x, axis="rows")
        x.finish()
        sb.argmax(on_gpu(X))
        return holding_the_loan.typename, x.is_busy()


def test_a_later_call_leaves_the_stream_of_a_refused_one_alone(isolated):
    # Its library may have destroyed that stream by then.
    assert isolated(call_after_a_bad_argument) == ["TypeError", False]


def lend_a_temporary(kind):
    """The result, and an event that is set once the temporary is gone."""
    gone = threading.Event()
    with foreign.side_stream():
        x = KINDS[kind].late(X)
        gone.watch = weakref.ref(x, lambda _: gone.set())
        return sb.add(on_gpu(X), x), gone


def kept_then_gone(kind):
    result, gone = lend_a_temporary(kind)
    kept = not gone.is_set()
    result.numpy()
    return kept, gone.wait(PATIENCE_SECONDS)


@each_kind
def test_an_owner_is_let_go_without_another_call(isolated, kind):
    # JAX cannot donate an array that is still lent, so one like its own must be free at once.
    assert isolated(kept_then_gone, kind) == [kind != "opaque", True]


class FarApart(foreign.InterfaceArray):
    """Two bytes, at the ends of a stretch of memory."""

    @property
    def __cuda_array_interface__(self):
        return super().__cuda_array_interface__ | {"shape": (2,), "strides": (self.shape[0] - 1,)}


def count_kept(calls, size):
    alive = weakref.WeakSet()
    with foreign.side_stream():
        with cuda.on_device(0):
            address = cuda.allocate(size)
        results = []
        for _ in range(calls):
            alive.add(x := FarApart(address, (size,), np.dtype("u1")))
            results.append(sb.to_device(x, "cuda:0"))
        del x
        return len(alive)


@pytest.mark.parametrize(
    ("calls", "size", "kept"), [(1100, 2, 1024), (5, 200 << 20, 2), (1, 513 << 20, 0)]
)
def test_what_is_kept_is_bounded(isolated, calls, size, kept):
    assert isolated(count_kept, calls, size) == kept


def lend_around_exit():
    _, gone = lend_a_temporary("dlpack")
    atexit._run_exitfuncs()
    at_exit = gone.is_set(), our_stream_is_busy()
    _, gone = lend_a_temporary("dlpack")
    return at_exit, (gone.is_set(), our_stream_is_busy())


def test_nothing_is_kept_once_the_interpreter_is_exiting(isolated):
    assert isolated(lend_around_exit) == [[True, False]] * 2


def fork_while_keeping():
    result, gone = lend_a_temporary("dlpack")
    if (child := os.fork()) == 0:
        sys.exit(0 if sb.sum([1, 2]) == 3 else 1)  # Through the handlers that run at exit.
    status = os.waitpid(child, 0)[1]
    return status, result.numpy().tolist(), gone.wait(PATIENCE_SECONDS)


def test_a_child_of_fork_leaves_the_kept_owners_alone(isolated):
    assert isolated(fork_while_keeping) == [0, (X + X).tolist(), True]
