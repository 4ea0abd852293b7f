"""The case list through the CUDA adapter and the CUDA branch of the kernels, on the stand-in."""

from concurrent.futures import ThreadPoolExecutor

import foreign
import numpy as np
from survey import first_wrong_case, is_golden, kernel_files, kernel_name

import samebits as sb
from samebits import _core
from samebits._arrays import adopt
from samebits._cases import golden_cases


def test_golden_digests(survey):
    assert len(survey.launches) == len(golden_cases()) > 0
    assert survey.wrong == []


def test_the_cases_reach_every_kernel_file(survey):
    launched = {kernel_name(label) for labels in survey.launches.values() for label in labels}
    # That one runs for a framework's arrays alone.
    assert launched == set(kernel_files()) - {"assert_in_range"}


def wrong_from_threads():
    def run(turn, case):
        return None if is_golden(case, f"cuda:{turn % 2}") else case.name

    cases = [case for case in golden_cases() if case.small][::3]
    with ThreadPoolExecutor(5) as pool:
        return list(filter(None, pool.map(run, range(len(cases)), cases)))


def test_two_devices_from_many_threads(isolated, survey):
    assert isolated(wrong_from_threads) == []


def multiplies_rightly_at(offset):
    x = np.random.default_rng(1).normal(size=(8, 8)).astype(np.float32)
    with foreign.side_stream():
        there = foreign.InterfaceArray.late(x, offset)
        return sb.matmul(there, there).numpy().tobytes() == sb.matmul(x, x).tobytes()


def test_a_misaligned_factor_is_not_loaded_in_packets(isolated, survey):
    assert isolated(multiplies_rightly_at, 8)


def mean_in_lent_expansions():
    """As GradientSum computes it on a GPU, in memory that is all PyTorch's."""
    terms = np.float32([[2**60, 1], [3, 2], [2**-60, 6], [-(2**60), 3]])
    with foreign.side_stream():
        pairs = foreign.DlpackArray.late(np.full((2, 2), -0.0), 8)
        out = foreign.DlpackArray.late(np.zeros(2, np.float32), 4)
        refused = []
        for row in terms:
            lent = (adopt("test", x)[0] for x in (pairs, foreign.DlpackArray.late(row)))
            refused.append(_core.grow_expansions(*lent, None).numpy().tolist())
        _core.divide_sums(adopt("test", pairs)[0], 4, adopt("test", out)[0], None)
        return refused, out.to_host().tolist()


def test_expansions_grow_in_another_librarys_memory(isolated):
    assert isolated(mean_in_lent_expansions) == [[[], [], [0], []], [0.75, 3]]


def test_a_prelude_without_barriers_has_races(isolated):
    edit = "__syncthreads();=>"
    done = isolated.attempt(first_wrong_case, "cuda:0", STANDIN_EDIT=edit, SAMEBITS_CACHE_DIR="")
    assert "has a race in shared memory" in done.stderr
