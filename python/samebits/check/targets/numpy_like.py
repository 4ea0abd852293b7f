"""NumPy, and the two libraries that follow its interface and its rules."""

import numpy as np

from samebits._operations import MATHS
from samebits.check.probe import Probe
from samebits.check.targets.target import Target, alike, namesakes

_ROWS = "(slice(None),) * {axis} + (index,)"


def _shared_calls(module: str, out: str) -> dict[str, str]:
    calls = {
        **alike("xp.OP(x, axis={axis})", "argmax argmin max min sort argsort sum mean cumsum"),
        **alike("xp.OP(x, axis={axis}, ddof={correction})", "var std"),
        "kthvalue": "xp.partition(x, {k} - 1, axis={axis}).take({k} - 1, axis={axis})",
        "norm": "xp.linalg.norm(x, axis={axis})",
        "vecdot": "xp.vecdot(x, y, axis={axis})",
        **alike(f"xp.OP(x, y{out})", "add subtract multiply divide maximum minimum"),
        **alike(f"xp.OP(x{out})", "negative abs sqrt floor ceil trunc"),
        **namesakes("xp", (name for name in MATHS if hasattr(np, name)), out),
        "matmul": "x @ y",
        "astype": "x.astype({dtype!r})",
        **alike("xp.fft.OP(x, n={n}, axis={axis}, norm={norm!r})", "fft ifft rfft irfft"),
        **alike(
            "xp.fft.OP(x, s={s}, axes={axes}, norm={norm!r})",
            "fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn",
        ),
    }
    return {op: call.replace("xp.", f"{module}.") for op, call in calls.items()}


def _may_wrap(probe: Probe, ops: tuple[str, ...]) -> bool:
    """`ops` keep an integer input's type where ours widen it, so their totals may wrap."""
    dtype = probe.operands[0].values.dtype
    if probe.op not in ops or dtype.kind not in "iu" or dtype.itemsize == 8:
        return False
    return dtype.itemsize < 4 or probe.kind in ("extremes", "overflow")


def _numpy_declines(probe: Probe) -> bool:
    # Its bfloat16 would be the arithmetic of ml_dtypes, which is another project.
    return probe.has_bfloat16 or _may_wrap(probe, ("vecdot",))


def _jax_declines(probe: Probe) -> bool:
    # The manual of its `partition` puts a NaN with the sign bit first.
    is_documented = (probe.op, probe.kind) == ("kthvalue", "negative NaN")
    return is_documented or _may_wrap(probe, ("vecdot", "cumsum"))


def numpy_instruction_sets() -> list[dict[str, str]]:
    # NumPy has no public list of the extensions that it chooses among.
    umath = np._core._multiarray_umath if hasattr(np, "_core") else np.core._multiarray_umath
    found = [name for name in umath.__cpu_dispatch__ if umath.__cpu_features__[name]]
    return [{"NPY_DISABLE_CPU_FEATURES": " ".join(found[i:])} for i in range(len(found))]


def numpy_target() -> Target:
    return Target(
        name="numpy",
        rules="numpy",
        setup="",
        version="np.__version__",
        calls={
            **_shared_calls("np", "{out}"),
            "cummax": "np.maximum.accumulate(x, axis={axis})",
            "cummin": "np.minimum.accumulate(x, axis={axis})",
            "index_add": f"np.add.at(x, {_ROWS}, source)\nx",
        },
        declines=_numpy_declines,
        instruction_sets=numpy_instruction_sets(),
    )


def cupy_target() -> Target:
    return Target(
        name="cupy",
        rules="numpy",
        setup="import cupy as cp\nimport cupyx.scipy.special\ncp.zeros(1)",
        version="cp.__version__",
        calls={
            **_shared_calls("cp", "{out}"),
            "index_add": f"cp.add.at(x, {_ROWS}, source)\nx",
            "sigmoid": "cupyx.scipy.special.expit(x{out})",
            "erf": "cupyx.scipy.special.erf(x{out})",
            **alike("cupyx.scipy.special.OP(x, axis={axis})", "softmax log_softmax"),
            "rsqrt": "cupyx.rsqrt(x{out})",
        },
        put="cp.asarray({})",
        get="cp.asnumpy(r)",
        module="cp",
        declines=_numpy_declines,
        device="cuda:0",
        set_threads=None,
    )


def jax_target() -> Target:
    return Target(
        name="jax",
        rules="numpy",
        setup='import jax\nimport jax.numpy as jnp\njax.config.update("jax_enable_x64", True)',
        version="f'{jax.__version__} on {jax.default_backend()}'",
        calls={
            **_shared_calls("jnp", ""),
            **alike("jnp.OP(x, axis={axis}, descending={descending})", "sort argsort"),
            "topk": "tuple(jax.lax.top_k(x, {k}, axis={axis}))",
            **alike("jax.lax.OP(x, axis={axis} % x.ndim)", "cummax cummin"),
            "index_add": f"x.at[{_ROWS}].add(source)",
            "sigmoid": "jax.nn.sigmoid(x)",
            **alike("jax.nn.OP(x, axis={axis})", "softmax log_softmax"),
            **alike("jax.lax.OP(x)", "erf rsqrt"),
        },
        put="jnp.asarray({})",
        layouts=("contiguous",),
        declines=_jax_declines,
        documented=("flush_to_zero",),
        device=None,
        instruction_sets=[
            {"XLA_FLAGS": f"--xla_cpu_max_isa={name}"} for name in ("SSE4_2", "AVX2")
        ],
    )
