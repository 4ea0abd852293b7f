"""Work on a framework's own stream and in its memory, and in the CUDA graphs that this allows."""

import cuda_client as cuda
import cupy_on_standin as cupy
import foreign
import numpy as np
import pytest
from plans import planning, stalls

import samebits as sb

X, OTHER = np.random.default_rng(2).normal(size=(2, 24, 300)).astype(np.float32)
PLACES = np.arange(24) % 5

# Between them they take scratch, scalars, small and large tables, a mask and a range check.
CALLS = {
    "sort": lambda x, places: sb.sort(x, axis=1),
    "sum": lambda x, places: sb.sum(x),
    "layer_norm": lambda x, places: sb.nn.layer_norm(x),
    "fft": lambda x, places: sb.fft.rfft(x),
    "attention": lambda x, places: sb.nn.attention(x, x, x, causal=True),
    "index_add": lambda x, places: sb.index_add(x, places, x),
    "cross_entropy": lambda x, places: sb.nn.cross_entropy(x, places),
}


def same(array, expected):
    return sb.digest(array.to_host()) == sb.digest(expected)


def our_stream_is_busy(device):
    with cuda.on_device(device):
        return cuda.is_busy(cuda.LEGACY_STREAM)


def softmax_on(device):
    cupy.install()
    x = cupy.asarray(X, device)
    result = sb.softmax(x)
    queued = x.is_busy(), our_stream_is_busy(device)
    return *queued, result.address in cupy.given, same(result, sb.softmax(X))


@pytest.mark.parametrize("device", [0, 1])
def test_a_call_uses_the_stream_and_the_pool_of_its_array_s_device(isolated, device):
    assert isolated(softmax_on, device) == [True, False, True, True]


def wrong_replays(is_warm):
    cupy.install()
    x, places = cupy.asarray(X), cupy.asarray(PLACES)
    for call in CALLS.values() if is_warm else ():
        call(x, places)
    with cuda.capturing(x.stream) as replay:
        results = {name: call(x, places) for name, call in CALLS.items()}
    wrong = []
    for host in (X, OTHER):
        x.queue_write(host)
        replay()
        wrong += [name for name in CALLS if not same(results[name], CALLS[name](host, PLACES))]
    return wrong


@pytest.mark.parametrize("is_warm", [True, False])
def test_a_captured_graph_computes_anew_at_each_replay(isolated, is_warm):
    assert isolated(wrong_replays, is_warm) == []


def refusals_in_a_capture():
    cupy.install()
    x, ours = cupy.asarray(X), sb.to_device(X, "cuda:0")
    refusals = []
    with cuda.capturing(x.stream):
        for call in (lambda: sb.sum(x, device="cpu"), lambda: sb.add(x, ours)):
            with pytest.raises(sb.DeviceError) as error:
                call()
            refusals.append(str(error.value))
    return refusals


def test_what_cannot_be_captured_is_refused(isolated):
    reading, mixing = isolated(refusals_in_a_capture)
    assert "reads from the device, so it cannot go into a CUDA graph" in reading
    assert "only if all its arrays are PyTorch's, or all CuPy's" in mixing


def bad_index(is_captured):
    cupy.install()
    x, places = cupy.asarray(X), cupy.asarray(PLACES - 1)
    if not is_captured:
        with pytest.raises(IndexError) as error:
            sb.index_add(x, places, x)
        return str(error.value)
    with cuda.capturing(x.stream) as replay:
        sb.index_add(x, places, x)
    replay()
    x.finish()


def test_a_bad_index_raises_or_in_a_graph_fails_an_assertion(isolated):
    assert "index -1 is out of range" in isolated(bad_index, False)
    assert "__assertfail" in isolated.attempt(bad_index, True).stderr


def skips_bad_indices(destinations):
    cupy.install()
    index = np.resize([-1, 3, destinations, -(2**63), 2**32 + 1, 3, destinations + 1, 0], len(X))
    start = np.ones((destinations, X.shape[1]), np.float32)
    x, places, source = map(cupy.asarray, (start, index, X))
    with cuda.capturing(x.stream) as replay:
        result = sb.index_add(x, places, source)
    replay()
    good = (index >= 0) & (index < destinations)
    return same(result, sb.index_add(start, index[good], X[good]))


@pytest.mark.parametrize("destinations", [5, 50])
def test_a_bad_index_that_got_past_the_assertion_would_write_nothing(isolated, destinations):
    without = "assert(bits=>assert(1 || bits"
    assert isolated(skips_bad_indices, destinations, STANDIN_EDIT=without, SAMEBITS_CACHE_DIR="")


def mix_with_ours():
    cupy.install()
    x = cupy.asarray(X)
    copy = sb.to_device(x, "cuda:0")
    total = sb.add(x, sb.negative(sb.to_device(OTHER, "cuda:0")))
    x.queue_write(OTHER)
    is_ours = copy.__cuda_array_interface__["data"][0] not in cupy.given
    return is_ours, same(total, X - OTHER), copy.numpy().tobytes() == X.tobytes()


def test_our_own_tensors_stay_in_our_memory_and_in_order(isolated):
    assert isolated(mix_with_ours) == [True] * 3


def stalls_of_lending(file):
    """With more results than the pool keeps, of which each is lent and dropped."""
    x = sb.to_device(X, "cuda:0")
    sb.argmax(x, axis=1)
    with foreign.side_stream(), planning(file) as lines:
        lent = [foreign.from_dlpack(sb.argmax(x, axis=1)) for _ in range(300)]
        kept = [sb.argmax(x, axis=1) for _ in range(300)]
        del lent, kept
        sb.argmax(x)
    return sorted(set(stalls(lines)))


@pytest.mark.parametrize(
    ("variables", "waits"),
    [({}, False), ({"STANDIN_DRIVER_VERSION": 12040}, True), ({"STANDIN_NO_POOLS": 1}, True)],
    ids=["today", "old driver", "no pools"],
)
def test_our_pool_waits_for_the_device_only_if_the_driver_leaves_no_choice(
    isolated, tmp_path, variables, waits
):
    found = isolated(stalls_of_lending, str(tmp_path / "plan"), **variables)
    assert {"allocate", "free"} <= set(found)
    assert any(line.startswith("wait") for line in found) == waits


def device_of_an_empty_array():
    with foreign.side_stream(1), cuda.on_device(1):
        return sb.negative(foreign.InterfaceArray(0, (0,), np.dtype("f4"))).device


def test_an_empty_array_is_on_the_device_of_its_library(isolated):
    assert isolated(device_of_an_empty_array) == "cuda:1"
