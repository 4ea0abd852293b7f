"""The planted faults. Kernels and their `Way` know each by its name."""

from typing import NamedTuple

import torch

from kernel_study.kinds import KINDS


class Fault(NamedTuple):
    name: str
    causes: tuple
    kinds: tuple
    wanted: dict
    """Narrows the options to where the fault can show at all."""


def _fault(name, causes, kinds, **wanted):
    return Fault(name, tuple(causes.split()), tuple(kinds.split()), wanted)


_ANY = " ".join(KINDS)
_ATTENTION = "attention attention attention_gradients"
_SOFTMAXES = "softmax cross_entropy"
_NORMS = "rms_norm layer_norm norm_gradients"
_PRODUCTS = "linear_gelu swiglu convolution"
_TAIL = "tail_skipped terms_skipped"
_MANY_RESULTS = {"result": "rows"}
_FLOAT32 = {"dtype": "float32"}
_WITH_PRODUCT = {"span": ("gate", "block")}
_TINY = {"upstream": 1e-6, "dtype": ("float32", "bfloat16")}

FAULTS = (
    _fault("keys: last block skipped", _TAIL, "attention"),
    _fault("keys: one block skipped", "terms_skipped", "attention"),
    _fault("causal mask shows one key more", "mask_offset", _ATTENTION, mask="causal"),
    _fault("causal mask hides the diagonal", "mask_offset", "attention", mask="causal"),
    _fault("window off by one", "mask_offset", _ATTENTION, mask="window"),
    _fault("padding mask off by one", "mask_offset padded_terms", "attention", mask="padding"),
    _fault("padding mask ignored", "padded_terms step_skipped", "attention", mask="padding"),
    _fault("padding keys counted", "padded_terms", "attention", mask="none"),
    _fault("output not rescaled", "rescale_missed", "attention"),
    _fault("total not rescaled", "rescale_missed", f"attention {_SOFTMAXES}"),
    _fault("key heads in the wrong order", "wrong_axis", "attention", groups=(2, 3)),
    _fault("another softmax scale", "wrong_constant wrong_scale", f"{_ATTENTION} softmax"),
    _fault("exp2 without its factor", "wrong_constant wrong_scale", "attention"),
    _fault("output kept in bfloat16 between blocks", "narrow_accumulator", "attention"),
    _fault("softmax gradient lacks its sum", "step_skipped", "attention_gradients"),
    _fault(
        "query gradient lacks the scale", "wrong_scale step_skipped", "attention_gradients", **_TINY
    ),
    _fault("query gradient: total kept in 16 bits", "narrow_accumulator", "attention_gradients"),
    _fault("key gradient: last block skipped", _TAIL, "attention_gradients", **_TINY),
    _fault(
        "gradients of shared heads overwritten",
        "terms_skipped",
        "attention_gradients",
        groups=(2, 3),
    ),
    _fault("padding counted as zeros", "padded_terms", _SOFTMAXES),
    _fault("smoothing left out", "step_skipped wrong_constant", "cross_entropy", smoothing=0.1),
    _fault(
        "ignored rows counted in the mean",
        "padded_terms wrong_scale",
        "cross_entropy",
        ignored=0.2,
        result=("mean", "gradient"),
    ),
    _fault(
        "sum: kept in bfloat16",
        "narrow_accumulator",
        f"rms_norm layer_norm norm_float8 {_SOFTMAXES}",
    ),
    _fault("sum: last block skipped", _TAIL, f"rms_norm layer_norm {_SOFTMAXES}"),
    _fault("sum: one block skipped", "terms_skipped", f"rms_norm layer_norm {_SOFTMAXES}"),
    _fault(
        "input in bfloat16",
        "narrow_operands",
        "softmax rms_norm layer_norm",
        dtype=("float32", "float16"),
    ),
    _fault("another eps", "wrong_constant", f"{_NORMS} norm_float8", data=("small", "normal")),
    _fault("eps outside the root", "other_formula", _NORMS, data=("small", "normal")),
    _fault("unbiased variance", "other_formula wrong_scale", "layer_norm"),
    _fault("padded size as the divisor", "padded_terms", "layer_norm norm_gradients"),
    # With one sum in the kernel, another divisor is also that step times a factor.
    _fault("padded size as the divisor", "padded_terms wrong_scale", "rms_norm norm_float8"),
    _fault("padding counted in the variance", "padded_terms", "layer_norm"),
    _fault("mean not subtracted", "step_skipped other_formula", "layer_norm"),
    _fault("weight gradient: kept in bfloat16", "narrow_accumulator", "norm_gradients"),
    _fault("weight gradient: last block skipped", _TAIL, "norm_gradients"),
    _fault("gradient lacks the variance's term", "step_skipped", "norm_gradients", **_TINY),
    _fault("gradient lacks the mean's term", "step_skipped", "norm_gradients", norm="layer"),
    _fault("positions in bfloat16", "narrow_operands", "rotary", given="positions"),
    _fault("frequencies in bfloat16", "narrow_operands", "rotary", given="positions"),
    _fault("another base", "wrong_constant", "rotary", given="positions"),
    _fault("the other pairing", "other_formula wrong_axis", "rotary"),
    _fault("the other form of GELU", "other_formula", "linear_gelu", **_FLOAT32),
    _fault("sigmoid form of GELU", "other_formula", "linear_gelu"),
    _fault("GELU for SiLU", "other_formula", "swiglu"),
    _fault("bias left out", "step_skipped", "linear_gelu convolution layer_norm"),
    _fault("bias along the rows", "wrong_axis", "linear_gelu"),
    _fault(
        "product: undeclared TF32",
        "narrow_operands",
        f"{_PRODUCTS} attention experts",
        **_FLOAT32,
        **_WITH_PRODUCT,
    ),
    _fault(
        "product: operands in bfloat16",
        "narrow_operands",
        f"{_PRODUCTS} attention",
        dtype=("float32", "float16"),
        **_WITH_PRODUCT,
    ),
    _fault(
        "product: total kept in 16 bits",
        "narrow_accumulator",
        f"{_PRODUCTS} quantised_product",
        **_WITH_PRODUCT,
    ),
    _fault("product: last block skipped", _TAIL, f"{_PRODUCTS} quantised_product", **_WITH_PRODUCT),
    _fault(
        "product: one block skipped",
        "terms_skipped",
        f"{_PRODUCTS} quantised_product",
        **_WITH_PRODUCT,
    ),
    _fault("filter flipped", "other_formula wrong_axis", "convolution"),
    _fault(
        "border read in place of zeros", "padded_terms other_formula", "convolution", padding=(1, 2)
    ),
    _fault(
        "scale on the wrong axis",
        "wrong_axis",
        "norm_float8 quantised_product",
        scaling="rows",
        square=True,
    ),
    _fault("first channel's scale for all", "wrong_axis wrong_scale", "quantised_product"),
    _fault(
        "cast rounds towards zero",
        "rounding_mode",
        "norm_float8 norm_float8 quantised_product",
        activations="quantised inside",
    ),
    _fault(
        "another largest float8",
        "wrong_constant wrong_scale",
        "norm_float8",
        scaling="rows",
        format="float8_e4m3fn",
    ),
    _fault("weights not renormalised", "step_skipped", "experts", renormalise=True),
    _fault("last choice of expert lost", _TAIL, "experts", top=(2, 3)),
    _fault("tokens beyond an expert's capacity dropped", "terms_skipped", "experts", top=(2, 3)),
    _fault("rows of zeros", "unwritten_output", _ANY, **_MANY_RESULTS),
    _fault("tile unwritten", "unwritten_output", _ANY, **_MANY_RESULTS),
    _fault("last columns unwritten", "unwritten_output", _ANY, **_MANY_RESULTS),
    _fault("result times a factor", "wrong_scale", _ANY),
    _fault(
        "tiny gradient times a factor", "wrong_scale", "attention_gradients norm_gradients", **_TINY
    ),
)

_ZEROED_SHARE = 0.18


def damaged(way, y):
    """The first output, after any fault that needs no knowledge of the kernel."""
    if way.has("result times a factor") or way.has("tiny gradient times a factor"):
        factor = way.pick(1.0001, 1.002, 0.98, 1.02, 1.1, 0.5, 2.0)
        largest = torch.finfo(y.dtype).max
        return (y.float() * factor).clamp(-largest, largest).to(y.dtype)
    if way.fault not in ("rows of zeros", "tile unwritten", "last columns unwritten"):
        return y
    rows = y.float().reshape(-1, y.shape[-1] if y.dim() > 1 else 1).clone()
    # A fresh buffer holds zeros, or whatever was there before.
    stale = way.pick(0.0, 0.0, 0.0, float("nan"), 1.0)
    if way.has("rows of zeros"):
        count = max(1, round(_ZEROED_SHARE * len(rows)))
        start = len(rows) - count if way.other else int(way.chance * (len(rows) - count))
        rows[start : start + count] = 0
    elif way.has("tile unwritten"):
        top, left = (int(way.chance * size) // 16 * 16 for size in rows.shape)
        rows[top : top + 16, left : left + 16] = stale
    elif rows.shape[1] > 16:
        rows[:, rows.shape[1] // 16 * 16 :] = stale
    return rows.reshape(y.shape).to(y.dtype)
