"""Convolution in one and two dimensions."""

from torch.nn import functional as F

from kernel_study.draws import choose
from kernel_study.kinds.kind import Kind


def _draw(d):
    rank, groups = d.option("rank", (1, 2, 2)), d.option("groups", (1, 1, 1, 2))
    stride = d.option("stride", (1, 1, 2))
    d.option("padding", (0, 1, 2))
    d.option("dilation", (1, 1, 1, 2))
    taps = (choose(d.rng, (3, 4, 7)),) if rank == 1 else choose(d.rng, ((3, 3), (3, 3), (2, 5)))
    channels, filters = d.size(3, 120), d.size(6, 20)
    sides = (d.size(60, 200),) if rank == 1 else (d.size(9, 13), d.size(11, 16))
    x = d.values(choose(d.rng, (1, 2)), channels * groups, *(side * stride for side in sides))
    terms = channels * taps[0] * (taps[-1] if rank == 2 else 1)
    weight = d.weights(filters * groups, channels, *taps, terms=terms)
    return x, weight, d.normal(filters * groups, scale=0.5)


def _reference(o):
    convolve = F.conv1d if o.rank == 1 else F.conv2d

    def functional(x, weight, bias):
        return convolve(x, weight, bias, o.stride, o.padding, o.dilation, o.groups)

    def eager(x, weight, bias):
        return functional(x, weight, None) + bias.view(-1, *[1] * o.rank)

    def upcast(x, weight, bias):
        return functional(x.float(), weight.float(), bias.float()).to(x.dtype)

    return {"functional": functional, "eager": eager, "upcast": upcast}[o.style]


def _kernel(o, way, x, weight, bias):
    """A product of the filters and the patches."""
    axes = range(2, 2 + o.rank)
    if way.has("filter flipped"):
        weight = weight.flip(*axes)
    mode = "replicate" if way.has("border read in place of zeros") else "constant"
    patches = F.pad(x, (o.padding,) * 2 * o.rank, mode=mode)
    for axis in axes:
        reach = (weight.shape[axis] - 1) * o.dilation + 1
        patches = patches.unfold(axis, reach, o.stride)[..., :: o.dilation]
    sides = patches.shape[2 : 2 + o.rank]
    patches = patches.flatten(2 + o.rank).flatten(2, 1 + o.rank).unflatten(1, (o.groups, -1))
    patches, filters = patches.mT, weight.flatten(2).unflatten(0, (o.groups, -1))
    if way.other:
        # With channels last, the terms come tap by tap.
        patches, filters = patches.transpose(2, 3), filters.mT
    y = way.stored(way.dot(filters.flatten(2), patches.flatten(2, 3))).flatten(1, 2)
    return (y if way.has("bias left out") else y + bias[:, None]).unflatten(2, sides)


CONVOLUTION = Kind(_draw, _reference, _kernel)
