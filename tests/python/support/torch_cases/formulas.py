"""The operations of docs/torch/formulas.md."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import linalg, special

from .case import TWO_TYPES, calls, layer
from .inputs import F32, F64

X = (5, 7)
OF_ONE = {
    "elu": partial(F.elu, alpha=0.7),
    "celu": partial(F.celu, alpha=0.7),
    "softplus": partial(F.softplus, beta=1.5, threshold=3),
    "logsigmoid": F.logsigmoid,
    "mish": F.mish,
    "hardsigmoid": F.hardsigmoid,
    "hardswish": F.hardswish,
    "hardshrink": F.hardshrink,
    "softshrink": F.softshrink,
    "threshold": lambda x: F.threshold(x, 0.5, -3),
    "glu": lambda x: F.glu(x[:4], 0),
    "logit": lambda x: (x.abs() / 4).logit(0.01),
    "entr": special.entr,
    "sinc": torch.sinc,
    "deg2rad": torch.deg2rad,
    "rad2deg": torch.rad2deg,
    "angle": torch.angle,
    "frac": torch.frac,
    "nan_to_num": torch.nan_to_num,
    "round decimals": partial(torch.round, decimals=1),
    "nansum": partial(torch.nansum, dim=1),
    "norm 2.5": partial(linalg.vector_norm, ord=2.5, dim=1),
    "logcumsumexp": partial(torch.logcumsumexp, dim=0),
    "cumprod": partial(torch.cumprod, dim=1),
}
SPECIAL = {
    "erfc": torch.erfc,
    "erfcx": special.erfcx,
    "erfinv": lambda x: (x / 4).erfinv(),
    "ndtri": lambda x: special.ndtri(x.abs() / 4),
    "log_ndtr": special.log_ndtr,
    "lgamma": torch.lgamma,
    "mvlgamma": lambda x: (x.abs() + 1).mvlgamma(3),
    "digamma": torch.digamma,
}
OF_TWO = {
    "prelu": lambda x, y: F.prelu(x, y[0]),
    "xlogy": torch.xlogy,
    "xlog1py": special.xlog1py,
    "logaddexp": torch.logaddexp,
    "logaddexp2": torch.logaddexp2,
    "fmax": torch.fmax,
    "fmin": torch.fmin,
    "bce": lambda x, y: F.binary_cross_entropy(
        x.nan_to_num().sigmoid(), y.sigmoid(), y[0].detach()
    ),
    "bce with logits": lambda x, y: F.binary_cross_entropy_with_logits(x, y.sigmoid()),
    "smooth_l1": partial(F.smooth_l1_loss, beta=0.7),
    "huber": partial(F.huber_loss, delta=0.7, reduction="sum"),
    "soft_margin": lambda x, y: F.soft_margin_loss(x, y.sign().detach(), reduction="none"),
}
WITHOUT_GRADIENT = {
    "heaviside": torch.heaviside,
    "ldexp": lambda x, y: x.ldexp((y * 9).int()),
    "floor_divide": torch.floor_divide,
    "trunc_divide": partial(torch.div, rounding_mode="trunc"),
    "remainder": torch.remainder,
}
OF_MATRIX = {
    "cholesky": lambda a: linalg.cholesky(a @ a.mT + torch.eye(4)),
    "lu": lambda a: linalg.lu(a[:, :3]),
    "qr": lambda a: linalg.qr(a[..., :3]),
    "solve": lambda a: linalg.solve(a, a.mT[..., :2]),
    "solve_triangular": lambda a: linalg.solve_triangular(a, a.mT, upper=True),
    "inverse": linalg.inv,
    "det": linalg.det,
    "slogdet": linalg.slogdet,
}
OF_IMAGE = {
    "nearest": partial(F.interpolate, scale_factor=1.7),
    "nearest-exact": partial(F.interpolate, size=(4, 9), mode="nearest-exact"),
    "bilinear": partial(F.interpolate, size=(4, 9), mode="bilinear", align_corners=True),
    "bicubic": partial(F.interpolate, scale_factor=1.7, mode="bicubic"),
    "antialiased": partial(F.interpolate, size=(2, 3), mode="bicubic", antialias=True),
    "reflection": partial(F.pad, pad=(2, 3, 4, 1), mode="reflect"),
    "max_pool3d": partial(F.max_pool3d, kernel_size=2),
    "avg_pool3d": partial(F.avg_pool3d, kernel_size=2, stride=1),
    "scatter mean": lambda x: x.scatter_reduce(3, (x > 0).long(), x.flip(2), "mean"),
    "scatter amax": lambda x: x.scatter_reduce(3, (x > 0).long(), x.flip(2), "amax"),
}
DISTRIBUTIONS = {
    "gamma": lambda x: torch._standard_gamma(x.abs()),
    "dirichlet": lambda x: torch.distributions.Dirichlet(x.abs() + 0.125).rsample(),
}
DRAWS = {
    "poisson": lambda x: torch.poisson(x.abs() * 30),
    "binomial": lambda x: torch.binomial(torch.full_like(x, 90), x.sigmoid()),
    "cauchy": torch.Tensor.cauchy_,
    "geometric": lambda x: x.geometric_(0.1),
    "log_normal": torch.Tensor.log_normal_,
}


# PyTorch's releases compose the gradients of these in different ways.
UNPINNED = {"cumprod", "fmax", "fmin", "bce with logits", "log_ndtr", "solve"}


def _formula(name, *args, order=1, **options):
    return layer(name, *args, order=0 if name in UNPINNED else order, **options)


def _ctc(x):
    targets = torch.tensor([[1, 1, 3], [2, 4, 0]])
    return F.ctc_loss(x.log_softmax(2), targets, [7, 5], [3, 2], reduction="none")


def _recurrent(kind, x):
    return kind(3, 2, 2, bidirectional=True, dtype=x.dtype)(x)


def _polar_form(pairs):
    z = torch.complex(*pairs.unbind(1))
    return z.angle(), torch.view_as_real(z.sgn())


def _windows(of):
    kinds = torch.hann_window, torch.hamming_window, torch.blackman_window, torch.bartlett_window
    return [kind(9, periodic, dtype=of.dtype) for kind in kinds for periodic in (False, True)]


def cases():
    for name, function in OF_ONE.items():
        yield from _formula(name, function, X, dtypes=TWO_TYPES)
    for name, function in OF_TWO.items():
        yield from _formula(name, function, X, X, dtypes=TWO_TYPES)
    for name, function in WITHOUT_GRADIENT.items():
        yield from _formula(name, function, X, X, dtypes=TWO_TYPES, order=0)
    for name, function in SPECIAL.items():
        yield from _formula(name, function, X, dtypes=(F32, F64))
    plain = partial(_formula, dtypes=(F32, F64), kinds=["finite"])
    for name, function in OF_MATRIX.items():
        yield from plain(name, function, (2, 4, 4))
    for name, function in OF_IMAGE.items():
        yield from plain(name, function, (2, 2, 5, 7), dtypes=TWO_TYPES)
    for mode, border in (("bilinear", "zeros"), ("nearest", "border"), ("bicubic", "reflection")):
        sample = partial(F.grid_sample, mode=mode, padding_mode=border, align_corners=False)
        yield from plain(f"grid_sample {mode}", sample, (2, 2, 5, 7), (2, 3, 4, 2))
    for name, function in DISTRIBUTIONS.items():
        yield from plain(name, function, X)
    for name, function in DRAWS.items():
        yield from plain(name, function, X, order=0)
    for kind in (torch.nn.RNN, torch.nn.GRU, torch.nn.LSTM):
        yield from plain(kind.__name__, partial(_recurrent, kind), (4, 2, 3))
    yield from plain("ctc", _ctc, (7, 2, 5))
    yield from plain("polar form", _polar_form, (9, 2), order=0)
    yield from calls("windows", _windows, (F32, F64))
