"""Makes the case of a seed. Any seed is a case."""

from dataclasses import replace

import torch

from kernel_study import libraries, rivals
from kernel_study.baselines import Baselines
from kernel_study.case import Case, Problem, as_tuple
from kernel_study.draws import TYPES, Draw, choose, seeded
from kernel_study.faults import FAULTS, damaged
from kernel_study.kinds import KINDS
from kernel_study.significance import MARGIN, error_ratio
from kernel_study.way import Way
from oracle.tensor_cores import UNITS

_SHARES = {"fused": 16, "tensor_cores": 3, "pytorch": 2} | dict.fromkeys(libraries.OPTIONAL, 1)
SOURCES = tuple(_SHARES)
LIGHT_SOURCES = tuple(name for name in SOURCES if name not in libraries.OPTIONAL)
"""These need no compiler, and no library but PyTorch."""

_CYCLE = [name for name, share in _SHARES.items() for _ in range(share)]
_PRODUCTS = ("attention", "attention_gradients", "linear_gelu", "swiglu", "convolution", "experts")
_ATTEMPTS = 400
_ATTEMPTS_FOR_A_KIND = 20


def drawn(kind, rng, wanted):
    draw = Draw(rng, wanted)
    inputs = tuple(KINDS[kind].draw(draw))
    return Problem(kind, draw.options, inputs)


def source_of(seed):
    """Of the honest case. Every planted fault is in a `fused` kernel."""
    return _CYCLE[seed % len(_CYCLE)]


def _by_hand(problem, way, baselines):
    inputs = [x.float() if x.is_floating_point() else x for x in problem.inputs]
    first, *rest = as_tuple(KINDS[problem.kind].kernel(problem.o, way, *inputs))
    pairs = zip((damaged(way, first), *rest), baselines.eager, strict=True)
    return tuple(y.to(like.dtype).contiguous() for y, like in pairs)


def _fused(rng, kind):
    problem = drawn(kind, rng, {})
    way, dtype = Way.drawn(rng, problem.o.dtype), problem.o.dtype
    if kind == "linear_gelu" and dtype != "float32" and rng.random() < 0.15:
        way = replace(way, partials=dtype)
    return problem, way


def _on_tensor_cores(rng, kind):
    wanted = {"span": ("gate", "block"), "dtype": (*TYPES, "float16", "bfloat16")}
    if kind == "quantised_product":
        wanted = {"format": "float8_e4m3fn", "dtype": ("float16", "bfloat16")}
    problem = drawn(kind, rng, wanted)
    dtype = problem.o.dtype
    operands = "tf32" if dtype == "float32" else None
    needed = operands or problem.options.get("format", dtype)
    gpu = choose(rng, [gpu for gpu, units in UNITS.items() if needed in units])
    return problem, replace(Way.drawn(rng, dtype), product=gpu, operands=operands)


def _case(problem, outputs, baselines, **facts):
    for y, like in zip(outputs, baselines.eager, strict=True):
        assert (y.shape, y.dtype) == (like.shape, like.dtype), facts
    return Case(
        problem.kind,
        problem.options,
        problem.inputs,
        outputs=outputs if len(outputs) > 1 else outputs[0],
        rivals=rivals.accepted(problem, outputs, baselines),
        error_ratio=error_ratio(outputs, [baselines.eager], baselines.wide, problem.o.dtype),
        **facts,
    )


@torch.no_grad()
def honest_case(seed):
    """Draws again if the reference itself overflows, or if a library cannot take the problem."""
    rng, source = seeded("honest", seed), source_of(seed)
    facts = {"id": f"honest-{seed}", "source": source}
    for _ in range(_ATTEMPTS):
        if source == "fused":
            problem, way = _fused(rng, choose(rng, tuple(KINDS)))
        elif source == "tensor_cores":
            problem, way = _on_tensor_cores(rng, choose(rng, (*_PRODUCTS, "quantised_product")))
        else:
            library = libraries.load(source)
            kind, wanted = choose(rng, library.OFFERS)
            problem, way = drawn(kind, rng, wanted), None
        baselines = Baselines.of(problem)
        if not baselines.is_finite:
            continue
        if way:
            facts |= {"method": str(way), "declarations": way.declarations}
            return _case(problem, _by_hand(problem, way, baselines), baselines, **facts)
        if (outputs := library.run(problem)) is not None:
            return _case(problem, as_tuple(outputs), baselines, method="", **facts)
    raise AssertionError(f"{source} gave no result for seed {seed}")


@torch.no_grad()
def fault_case(seed):
    """Draws until the fault shows, so every fault has the same share of the cases."""
    rng, fault = seeded("fault", seed), FAULTS[seed % len(FAULTS)]
    for attempt in range(_ATTEMPTS):
        # A kind is tried several times, or the easy ones would crowd it out.
        if attempt % _ATTEMPTS_FOR_A_KIND == 0:
            kind = choose(rng, fault.kinds)
        problem = drawn(kind, rng, fault.wanted)
        way, baselines = Way.drawn(rng, problem.o.dtype), Baselines.of(problem)
        if not baselines.is_finite:
            continue
        outputs = _by_hand(problem, replace(way, fault=fault.name), baselines)
        sound = baselines.eager, _by_hand(problem, way, baselines)
        if error_ratio(outputs, sound, baselines.wide, problem.o.dtype) >= MARGIN:
            facts = {"id": f"fault-{seed}", "source": "fused", "method": str(way)}
            return _case(
                problem, outputs, baselines, fault=fault.name, causes=fault.causes, **facts
            )
    raise AssertionError(f"'{fault.name}' moved no result for seed {seed}")
