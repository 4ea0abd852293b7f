"""A norm that ends in float8, and products of float8 or int8 operands."""

import torch

from kernel_study.kinds import norms
from kernel_study.kinds.kind import Kind
from kernel_study.kinds.linear import product_sizes

LARGEST = {"float8_e4m3fn": 448.0, "float8_e5m2": 57344.0, "int8": 127.0}


def _cast(x, name):
    x = x.clamp(-LARGEST[name], LARGEST[name])
    return (x.round() if name == "int8" else x).to(getattr(torch, name))


def _quantised_rows(x, name):
    scale = x.float().abs().amax(dim=-1, keepdim=True).clamp(min=1e-12) / LARGEST[name]
    return _cast(x.float() / scale, name), scale


def _kernel_cast(way, x, name):
    nearest = _cast(x, name)
    if not way.has("cast rounds towards zero"):
        return nearest
    if name == "int8":
        return _cast(x.trunc(), name)
    went_up = nearest.float().abs() > x.abs()
    return (nearest.view(torch.uint8) - went_up.to(torch.uint8)).view(nearest.dtype)


def _kernel_scale(way, x, name):
    largest = 240.0 if way.has("another largest float8") else LARGEST[name]
    return way.divide(x.abs().amax(-1, keepdim=True).clamp(min=1e-12), largest)


def _along_columns(scale, columns):
    return scale[torch.arange(columns) % len(scale), 0]


def _draw_norm(d):
    d.option("format", ("float8_e4m3fn", "float8_e4m3fn", "float8_e5m2"))
    inputs = norms.draw_rms(d)
    if d.option("scaling", ("static", "rows")) == "rows":
        return inputs
    return *inputs, d.tensor([d.rng.uniform(0.01, 0.2)], torch.float32)


def _norm_reference(o):
    norm = norms.rms_reference(o)

    def static(x, weight, scale):
        return _cast(norm(x, weight).float() / scale, o.format)

    def by_rows(x, weight):
        return _quantised_rows(norm(x, weight), o.format)

    return static if o.scaling == "static" else by_rows


def _norm_kernel(o, way, x, weight, scale=None):
    y = way.stored(norms.rms_kernel(o, way, x, weight))
    if scale is not None:
        return _kernel_cast(way, way.divide(y, scale), o.format)
    scale = used = _kernel_scale(way, y, o.format)
    if way.has("scale on the wrong axis"):
        used = _along_columns(scale, y.shape[-1])
    return _kernel_cast(way, way.divide(y, used), o.format), scale


def _draw_product(d):
    name = d.option("format", ("float8_e4m3fn", "float8_e4m3fn", "int8"))
    activations = d.option("activations", ("quantised inside", "quantised inside", "given"))
    rows, terms, columns = product_sizes(d)
    if d.option("square", (False, False, False, True)):
        rows = columns = round((rows * columns) ** 0.5)
    # Channels differ in size, which is why each has a scale of its own.
    sizes = d.tensor(d.rng.uniform(0.5, 2, (columns, 1)), torch.float32)
    x, weight = d.values(rows, terms), _quantised_rows(d.weights(columns, terms) * sizes, name)
    return (*_quantised_rows(x, name), *weight) if activations == "given" else (x, *weight)


def _product_reference(o):
    dtype = getattr(torch, o.dtype)

    def given(x, x_scale, weight, weight_scale):
        if o.style == "eager":
            x, weight = (x.float() * x_scale).to(dtype), (weight.float() * weight_scale).to(dtype)
            return x @ weight.T
        if o.style == "upcast":
            return ((x.float() * x_scale) @ (weight.float() * weight_scale).T).to(dtype)
        return (x.float() @ weight.float().T * x_scale * weight_scale.T).to(dtype)

    def quantised_inside(x, weight, weight_scale):
        return given(*_quantised_rows(x, o.format), weight, weight_scale)

    return given if o.activations == "given" else quantised_inside


def _product_kernel(o, way, x, *rest):
    weight, weight_scale = rest[-2:]
    kind = o.format
    if o.activations == "given":
        x, x_scale = x.float(), rest[0]
    elif way.rounds or way.has("cast rounds towards zero"):
        x_scale = _kernel_scale(way, x, o.format)
        x = _kernel_cast(way, way.divide(x, x_scale), o.format).float()
    else:
        # A kernel for few rows widens the weights and never quantises the activations.
        x_scale, kind = 1.0, None
    y = way.dot(x, weight.float().T, kind=kind)
    if way.has("scale on the wrong axis"):
        return y * x_scale * weight_scale
    if way.has("first channel's scale for all"):
        return y * x_scale * weight_scale[0]
    return y * (x_scale * weight_scale.T) if way.other else y * weight_scale.T * x_scale


NORM_FLOAT8 = Kind(_draw_norm, _norm_reference, _norm_kernel)
PRODUCT = Kind(_draw_product, _product_reference, _product_kernel)
