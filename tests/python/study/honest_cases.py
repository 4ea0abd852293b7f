"""Results of real libraries and of the hand-made orders."""

import warnings
from dataclasses import replace

import numpy as np

from oracle.tensor_cores import UNITS
from study import honest, tensor_cores
from study import operations as ops
from study.case import Case, choose_operation, seeded
from study.distributions import choose
from study.formats import COMPLEX, FLOATS, named
from study.libraries import LIBRARIES
from study.problems import Scope, draw

_SPLITS = {"tensor_cores": (1,), "split_k": (2, 3, 4, 8, 16)}

COUNTS = {
    **{"numpy": 560, "scipy": 160, "torch": 560, "jax": 260},
    **dict.fromkeys(honest.ORDERS, 110),
    **dict.fromkeys(_SPLITS, 40),
}

_CASES_PER_COMPILATION = 4

# Here the errors of an honest order share a sign, and are far larger than chance would make them.
_LONG_SUMS = Scope(
    types=(*FLOATS, "float32", "float32", *COMPLEX),
    distributions=("equal", "equal", "positive", "offset", "ties", "rising", "normal"),
    shortest=4096,
)


def _operation_and_scope(rng, offered):
    if rng.random() < 0.15:
        return choose(rng, [op for op in ops.ACCUMULATING if op in offered]), _LONG_SUMS
    return choose_operation(rng, offered), Scope()


def _library_case(source, number):
    library, rng = LIBRARIES[source], seeded(source, number)
    form = seeded(source, "form", number // _CASES_PER_COMPILATION) if source == "jax" else rng
    op, scope = _operation_and_scope(form, library.functions)
    types = tuple(name for name in scope.types if library.offers(op, named(name)))
    problem = draw(op, replace(scope, types=types), rng, form)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        # They warn of overflow and of too few degrees of freedom, which the inputs have on purpose.
        warnings.simplefilter("ignore")
        outputs = tuple(map(np.asarray, problem.solved_by(library.functions)))
    return Case(source, number, problem, outputs, library.rules)


def _tensor_core_case(source, number):
    rng = seeded(source, number)
    gpu, splits = choose(rng, list(UNITS)), choose(rng, _SPLITS[source])
    types = tuple(name for name in FLOATS if name in UNITS[gpu])
    problem = draw("matmul", replace(choose(rng, [Scope(), _LONG_SUMS]), types=types), rng)
    y = tensor_cores.matmul(gpu, splits, *problem.inputs)
    return Case(source, number, problem, (y,), variant=f"{gpu}, k in {splits}")


def make(source, number):
    if source in _SPLITS:
        return _tensor_core_case(source, number)
    if source in LIBRARIES:
        return _library_case(source, number)
    rng = seeded(source, number)
    problem = draw(*_operation_and_scope(rng, ops.ALL), rng)
    return Case(source, number, problem, problem.solved_by(honest.backend(source)))
