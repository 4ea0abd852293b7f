"""The cases of `samebits demo`. Each comes from a public bug report, and has a function here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

import samebits
from samebits._arrays import Array

# fmt: off
_REPORTED_ROW = [
    -0.6572, -0.0377, 0.2676, -0.2568, -1.6279, -0.3259, -0.1349, -0.6699, 1.0273, 0.0203, -0.7080,
    0.9360, 0.8535, 0.0132, 1.2920, -0.4414, -0.5073, -0.5352, 0.2313, 0.1196, -0.7681, -0.9087,
    -0.4175, -0.0583, -1.1299, 1.5000, 0.0756, 0.4622, -0.5273, 1.7432, -0.8896, 1.7295, -0.7310,
    -0.7080, -0.0253, 0.7202, 2.2656, 1.2324, 1.0000, 0.8584, -3.2207, 0.0425, -1.3242, -0.0217,
    0.2297, -0.3833, -0.0539, 1.2920, -0.6719, 0.3425, 1.4785, 0.6108, 0.5913, -1.3027, -1.0791,
]
# fmt: on


@dataclass(frozen=True)
class Question:
    """A call to make on every device, and other answers to it, by their source, to judge."""

    story: str
    operation: str
    inputs: tuple[NDArray[Any], ...]
    keywords: dict[str, Any]
    answers: dict[str, Array] = field(default_factory=dict)
    out: NDArray[Any] | None = None
    """Where the result goes, which may be one of the inputs. Each device gets its own copy."""
    refused: bool = False
    """Whether the right answer is a TypeError that leaves `out` as it was."""
    runs: int = 1
    """How often each device answers."""


@dataclass(frozen=True)
class Case:
    title: str
    pose: Callable[[], list[Question]]
    gist: str
    """What the first question asks. The short form of the demo shows that question alone."""
    source: str
    """Which of its answers is shown with it."""


def mode_differs() -> list[Question]:
    row = np.array(_REPORTED_ROW, np.float32).reshape(1, 1, 1, -1)
    # Unlike NumPy's newer generators, this one gives the same numbers in every release.
    batch = np.random.RandomState(1).standard_normal((3, 2, 100, 100)).astype(np.float16)
    return [
        Question(
            "In this row -0.708 and 1.292 each occur twice, and PyTorch's devices disagreed.",
            "mode",
            (row,),
            {"axis": -1},
            {
                "PyTorch's CPU gave -0.708": ([-0.7080], None),
                "PyTorch's GPU gave 1.292": ([1.2920], None),
                "Had a device given 1.2324": ([1.2324], None),
            },
        ),
        Question(
            "A GPU test failed on a tensor of this shape. It was not posted, so ours is random.",
            "mode",
            (batch,),
            {"axis": -1},
            {"Had a device taken the largest of tied values": samebits.mode(batch, ties="largest")},
        ),
    ]


def argmax_out_of_range() -> list[Question]:
    return [
        Question(
            "Every element is -inf.",
            "argmax",
            (np.full((2, 10), -np.inf, np.float32),),
            {"axis": -1},
            {"CPU and GPU gave [0, 0]": [0, 0], "An accelerator gave [10, 10]": [10, 10]},
        ),
        Question(
            "Every element is the lowest finite number.",
            "argmax",
            (np.full((2, 10), np.finfo(np.float32).min),),
            {"axis": -1},
            {"All three gave [0, 0]": [0, 0]},
        ),
    ]


def first_and_last_maximum() -> list[Question]:
    rows = [[0, 0, 2, 2, 0, 2, 0, 0], [-1, 0, 0, 1, 0, 0, 1, 0]]
    return [
        Question(
            f"For {rows}, users needed several passes to get both.",
            "argmax_first_last",
            (np.array(rows, np.int64),),
            {"axis": 1},
            {"Several passes gave [2, 3] and [5, 6]": ([2, 3], [5, 6])},
        )
    ]


def order_of_additions() -> list[Question]:
    a, b = np.float32(100), np.float32(0.00001)
    terms = np.array([[a, b, b], [b, a, b], [b, b, a]])
    parts = np.random.RandomState(4).randint(-999, 1000, 2 * 10**6)
    signal = parts.astype(np.float32).view(np.complex64)
    return [
        Question(
            f"In float32, with a = 100 and b = c = 0.00001, (a+b)+c is {a + b + b!s} and (b+c)+a "
            f"is {b + b + a!s}.\nEach row here holds the three terms in another order.",
            "sum",
            (terms,),
            {"axis": 1},
            {"Adding in order gives 100.000015 or 100.00002": np.cumsum(terms, axis=1)[:, -1]},
        ),
        Question(
            "That was the reason given when a million-point FFT on a GPU changed from run to run.\n"
            "Each device runs this one three times.",
            "fft",
            (signal,),
            {},
            # NumPy 1 widens the result to complex128.
            {"NumPy's FFT": np.fft.fft(signal).astype(np.complex64)},
            runs=3,
        ),
    ]


def reinterpreted_bytes() -> list[Question]:
    a = np.array([[1, 2], [3, 4]], np.float64)
    z = a.astype(np.complex64)
    reported = {
        "add": [[384, 768], [1024, 1536]],
        "subtract": [[-4.65661287e-10, -1.19209290e-07], [-1.19209290e-07, -1.19209290e-07]],
        "multiply": [[1.59512330e-314, 1.59615943e-314], [1.59672607e-314, 1.59732508e-314]],
        "divide": [[5.25836359e-315, 5.25433420e-315], [5.25481893e-315, 5.25525520e-315]],
    }
    setting = (
        "A kernel for complex64 was given float64 arrays, a = [[1, 2], [3, 4]] and b = 2a, and "
        "raised no error.\n"
    )
    questions: list[Question] = []
    for operation, answer in reported.items():
        story = f"{'' if questions else setting}It was told to {operation} in place."
        source = "The kernel's answer" if questions else f"A kernel gave {answer}"
        questions += [
            Question(story, operation, (a, 2 * a), {}, {source: answer}, out=a),
            Question("The same numbers, really in complex64.", operation, (z, 2 * z), {}, out=z),
        ]
    mismatch = "Both types take eight bytes, but one is never written in place of the other."
    return [*questions, Question(mismatch, "add", (a, 2 * a), {}, out=z, refused=True)]


CASES = (
    Case(
        "mode differs between CPU and GPU",
        mode_differs,
        "The mode of a row in which -0.708 and 1.292 each occur twice",
        "PyTorch's GPU gave 1.292",
    ),
    Case(
        "argmax out of range",
        argmax_out_of_range,
        "The argmax of two rows that each hold -inf ten times",
        "An accelerator gave [10, 10]",
    ),
    Case(
        "The first and the last maximum",
        first_and_last_maximum,
        "The first and the last place of the maximum, in each of two rows",
        "Several passes gave [2, 3] and [5, 6]",
    ),
    Case(
        "Results that change with the order of additions",
        order_of_additions,
        "100 + 0.00001 + 0.00001 in float32, with the terms in three orders",
        "Adding in order gives 100.000015 or 100.00002",
    ),
    Case(
        "A kernel that read float64 as complex64",
        reinterpreted_bytes,
        "a + 2a in float64, for a = [[1, 2], [3, 4]]",
        "A kernel gave [[384, 768], [1024, 1536]]",
    ),
)
