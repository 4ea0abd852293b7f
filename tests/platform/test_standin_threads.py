"""How the interpreter's threads meet: shuffles, votes and barriers, and the faults in their use."""

import cuda_client as cuda
import numpy as np
import pytest
from images import compile_cuda

THREADS = 64
VALUES = [int(value) for value in np.random.default_rng(1).integers(1, 9, THREADS)]

PREAMBLE = """
static __device__ __noinline__ uint2 far(unsigned a, const unsigned* p) {
  unsigned own[8];
  for (int j = 0; j < 8; ++j) own[j] = p[j] * a;
  return make_uint2(own[a % 8], a + 1);
}
static __device__ __noinline__ unsigned swapped(unsigned a) { return __shfl_xor_sync(~0u, a, 1); }
extern "C" __global__ __launch_bounds__(64) void probe(long long deed, unsigned* x) {
  __shared__ unsigned s[64];
  const int i = threadIdx.x, lane = i % 32;
  unsigned v = x[i];
  s[i] = v;
  __syncthreads();
"""


def warp_of(i):
    return VALUES[i - i % 32 :][:32]


def ballot(votes):
    return sum(vote << lane for lane, vote in enumerate(votes))


# Statements that leave a result in `v`, and what thread i must get.
RIGHT = {
    "v = __shfl_sync(~0u, v, 37)": lambda i: warp_of(i)[5],
    "v = __shfl_sync(~0u, v, i + 3, 8)": lambda i: VALUES[i - i % 8 + (i + 3) % 8],
    "v = __shfl_up_sync(~0u, v, 3)": lambda i: VALUES[i - 3 * (i % 32 >= 3)],
    "v = __shfl_up_sync(~0u, v, 3, 8)": lambda i: VALUES[i - 3 * (i % 8 >= 3)],
    "v = __shfl_down_sync(~0u, v, 5)": lambda i: VALUES[i + 5 * (i % 32 < 27)],
    "v = __shfl_down_sync(~0u, v, 5, 16)": lambda i: VALUES[i + 5 * (i % 16 < 11)],
    "v = __shfl_xor_sync(~0u, v, 9)": lambda i: VALUES[i ^ 9],
    "v = __shfl_xor_sync(~0u, v, 9, 8)": lambda i: VALUES[i ^ 9 if i & 8 else i],
    "v = __shfl_xor_sync(~0u, v + 0.5, 1) * 2": lambda i: 2 * VALUES[i ^ 1] + 1,
    "v = __shfl_xor_sync(lane < 16 ? 0xffff : ~0xffff, v, 2)": lambda i: VALUES[i ^ 2],
    "if (i % 2) v = __shfl_xor_sync(0xaaaaaaaa, v, 2)": lambda i: VALUES[i ^ 2 if i % 2 else i],
    "while (v % 7) v += s[v % 64] > 0; v = swapped(v)": lambda i: -(-VALUES[i ^ 1] // 7) * 7,
    "v = __ballot_sync(~0u, v > 4)": lambda i: ballot(v > 4 for v in warp_of(i)),
    "if (lane < 8) v = __ballot_sync(0xff, 1)": lambda i: 255 if i % 32 < 8 else VALUES[i],
    "v = __any_sync(~0u, i == 3) + 2 * __all_sync(~0u, i != 3)": lambda i: 1 + i // 32,
    "v = __uni_sync(~0u, i == 3)": lambda i: i // 32,
    "v = __match_any_sync(~0u, v)": lambda i: ballot(v == VALUES[i] for v in warp_of(i)),
    "v = __match_any_sync(~0u, 1ull * v << 32)": lambda i: ballot(
        v == VALUES[i] for v in warp_of(i)
    ),
    "v = __reduce_add_sync(~0u, v)": lambda i: sum(warp_of(i)),
    "v = __reduce_min_sync(~0u, -(int)v)": lambda i: 2**32 - max(warp_of(i)),
    "v = __syncthreads_count(v > 4)": lambda i: sum(v > 4 for v in VALUES),
    "v = __syncthreads_or(i == 40); v += 2 * __syncthreads_and(i != 40)": lambda i: 1,
    "v = i % 3 ? far(v, s).x : far(i, s + 8).y": lambda i: (
        VALUES[VALUES[i] % 8] * VALUES[i] if i % 3 else i + 1
    ),
    "__syncwarp(); s[i] = i; __syncwarp(); v = s[i ^ 31]": lambda i: i ^ 31,
    "v = s[i - lane]; __syncwarp(); if (!lane) s[i] += 1; __syncwarp(); v += s[i - lane]": (
        lambda i: 2 * warp_of(i)[0] + 1
    ),
    "if (v > 4) s[0] = 99; __syncthreads(); v = s[0]": lambda i: 99,
    "((char*)s)[i] = i; __syncthreads(); v = s[1]": lambda i: 0x07060504,
    "atomicAdd(s, v); __syncthreads(); v = s[0]": lambda i: VALUES[0] + sum(VALUES),
    "atomicMin((int*)s, -i); __syncthreads(); v = s[0]": lambda i: 2**32 - 63,
}

RACE = "probe has a race in shared memory"
SKIPPED = "probe waits at a barrier that others never reach"
ABSENT = "probe waits for lanes that never come"
WRONG = {
    "s[i] = i; v = s[63 - i]": RACE,
    "s[i] = i; v = s[i ^ 1]": RACE,
    "v = s[i ^ 32]; s[i] = i": RACE,
    "s[i / 2] = i + 9": RACE,
    "s[i] = i; __syncwarp(); v = s[i ^ 32]": RACE,
    "s[i] = i; __syncwarp(lane < 16 ? 0xffff : ~0xffff); v = s[i ^ 16]": RACE,
    "s[i] = i; v = s[__shfl_xor_sync(~0u, i, 1)]": RACE,
    "atomicAdd(s, 1); v = *(volatile unsigned*)s": RACE,
    "s[i] = i; v = far(v, s).x": RACE,
    "if (i > 0) __syncthreads()": SKIPPED,
    "if (i < 32) __syncthreads()": SKIPPED,
    "if (i >= 32) __syncthreads()": SKIPPED,
    "if (i < 32) __syncthreads(); else v = __syncthreads_or(v)": SKIPPED,
    "if (lane > 0) v = __shfl_xor_sync(~0u, v, 1)": ABSENT,
    "if (lane > 0) v = __ballot_sync(~0u, v); __syncthreads()": ABSENT,
    "v = __ballot_sync(0xffff, v)": "probe is not in its own mask",
    "v = __ballot_sync(lane == 1 ? 3 : ~0u, v)": "probe meets with another mask",
}
UNDEFINED = "if (lane < 16) v = __shfl_xor_sync(0xffff, v, 16)"
STATEMENTS = [*RIGHT, *WRONG, UNDEFINED]


def run(architecture, *statements):
    """One kernel holds every statement, so that it is compiled once."""
    deeds = "".join(f"if (deed == {deed}) {{ {text}; }}\n" for deed, text in enumerate(STATEMENTS))
    image = compile_cuda(f"{PREAMBLE}{deeds}x[i] = v; }}", [f"-arch=sm_{architecture}"])
    code = image.to_bytes()
    deeds = map(STATEMENTS.index, statements)
    return [cuda.run(code, deed, np.uint32(VALUES), 1, THREADS).tolist() for deed in deeds]


# NVRTC has one code generator for each of these.
@pytest.mark.parametrize("architecture", [90, 120])
def test_threads_that_cooperate(isolated, architecture):
    results = isolated(run, architecture, *RIGHT, STANDIN_ARCHITECTURE=architecture)
    for (statement, expected), result in zip(RIGHT.items(), results, strict=True):
        assert result == list(map(expected, range(THREADS))), statement


@pytest.mark.parametrize(("statement", "complaint"), WRONG.items())
def test_a_planted_fault_is_caught(isolated, statement, complaint):
    done = isolated.attempt(run, 90, statement)
    assert done.returncode == 86, done.stderr
    assert complaint in done.stderr


def test_a_shuffle_from_an_absent_lane_gives_garbage(isolated):
    (result,) = isolated(run, 90, UNDEFINED)
    assert set(result[:16]).isdisjoint([0, *VALUES])
