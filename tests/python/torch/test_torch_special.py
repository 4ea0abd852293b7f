"""The special functions keep the errors that the manual states, and the draws their laws."""

import math

import gmpy2
import numpy as np
import pytest
import scipy.special
import scipy.stats
import torch

from samebits.torch import reproducible

INF, NAN = math.inf, math.nan
NUMBERS = np.random.default_rng(0)


def between(low, high):
    return NUMBERS.uniform(low, high, 300)


def precisely(function, x):
    with gmpy2.context(precision=1200):
        return np.array([float(function(gmpy2.mpfr(one))) for one in x.tolist()])


def inverse_of(function, start):
    """By two of Newton's steps from SciPy's value."""

    def solve(y):
        x = gmpy2.mpfr(start(float(y)))
        for _ in range(2):
            x -= (function(x) - y) * 2.0**-200 / (function(x + 2.0**-200) - function(x))
        return x

    return solve


def ndtr(x):
    return gmpy2.erfc(-x / gmpy2.sqrt(2)) / 2


def trigamma(x):
    return (gmpy2.digamma(x + 2.0**-400) - gmpy2.digamma(x)) * 2.0**400


SIZES = np.concatenate([between(0, 3), between(0, 30), 10 ** between(-30, 30)])
SIGNED = np.concatenate([between(-6, 6), between(-26, 26), 10 ** between(-30, 0)])
SHARES = np.concatenate([between(0, 1), 10 ** between(-30, 0), 1 - 10 ** between(-7, 0)])
# The arguments, the exact function, the bound in float64, and what a small result counts as.
STATED = {
    "erfc": (SIGNED, gmpy2.erfc, 2e-15, 0),
    "erfcx": (SIGNED, lambda x: gmpy2.erfc(x) * gmpy2.exp(x * x), 2e-15, 0),
    "erfinv": (SHARES, inverse_of(gmpy2.erf, scipy.special.erfinv), 2e-15, 0),
    "ndtri": (SHARES, inverse_of(ndtr, scipy.special.ndtri), 2e-15, 0),
    "log_ndtr": (SIGNED, lambda x: gmpy2.log(ndtr(x)), 2e-15, 1),
    "gammaln": (np.append(SIZES, between(-30, 0)), lambda x: gmpy2.lgamma(x)[0], 2e-14, 1),
    "digamma": (np.append(SIZES, between(-30, 0)), gmpy2.digamma, 2e-14, 1),
    "polygamma": (np.append(between(0, 30), between(-30, 0)), trigamma, 2e-14, 0),
}


def ours(name, x):
    with reproducible():
        return getattr(torch.special, name)(*[1][: name == "polygamma"], torch.tensor(x)).numpy()


@pytest.mark.parametrize("name", STATED)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_error_is_as_stated(name, dtype):
    x, function, bound, floor = STATED[name]
    x = x[::3].astype(dtype)
    want, got = precisely(function, x), ours(name, x)
    inside = np.abs(want) < np.finfo(dtype).max
    want, got = want[inside], got[inside]
    allowed = bound * np.maximum(np.abs(want), floor) + np.spacing(np.abs(got)).astype(float) / 2
    assert np.max(np.abs(got - want) / (allowed + 5e-324)) <= 1


@pytest.mark.parametrize("name", STATED)
def test_special_arguments_give_pytorchs_values(name):
    x = np.array([-INF, -1e300, -2, -1, -0.0, 0, 1, 2, 1e300, INF, NAN])
    # At its poles, PyTorch's trigamma gives whatever the sine's rounding leaves.
    x = x[4:] if name == "polygamma" else x
    want = getattr(torch.special, name)(*[1][: name == "polygamma"], torch.tensor(x))
    np.testing.assert_allclose(ours(name, x), want, rtol=1e-6)


def full(value):
    return torch.full((6000,), float(value), dtype=torch.float64)


LAWS = {
    "cauchy": (lambda: full(0).cauchy_(1, 2), scipy.stats.cauchy(1, 2)),
    "geometric": (lambda: full(0).geometric_(0.2), scipy.stats.geom(0.2)),
    "log_normal": (lambda: full(0).log_normal_(0, 0.5), scipy.stats.lognorm(0.5)),
    "beta": (lambda: torch.distributions.Beta(full(0.4), 3).sample(), scipy.stats.beta(0.4, 3)),
    **{
        f"gamma {a}": (lambda a=a: torch._standard_gamma(full(a)), scipy.stats.gamma(a))
        for a in (0.1, 1, 40)
    },
    **{
        f"poisson {rate}": (lambda rate=rate: torch.poisson(full(rate)), scipy.stats.poisson(rate))
        for rate in (0.7, 17, 1e6)
    },
    **{
        f"binomial {n}": (lambda n=n: torch.binomial(full(n), full(0.3)), scipy.stats.binom(n, 0.3))
        for n in (9, 40, 10**6)
    },
}


@pytest.mark.parametrize("name", LAWS)
def test_draws_follow_their_law(name):
    draw, law = LAWS[name]
    with reproducible():
        torch.manual_seed(0)
        x = np.sort(draw().numpy())
    shares = np.searchsorted(x, x, "right") / len(x)
    # Kolmogorov's statistic passes this once in a thousand samples.
    assert np.abs(shares - law.cdf(x)).max() < 1.95 / math.sqrt(len(x))


@pytest.mark.parametrize("a", [0.2, 1.0, 7.0, 300.0])
def test_a_draws_gradient_keeps_its_quantile(a):
    quantiles, step = np.linspace(0.01, 0.99, 9), a * 1e-6
    shape = torch.full((9,), a, dtype=torch.float64)
    for law, gradient in [
        (scipy.stats.gamma, lambda x: torch._standard_gamma_grad(shape, x)),
        (
            lambda a: scipy.stats.beta(a, 2.5),
            lambda x: torch._dirichlet_grad(x, shape, shape + 2.5) * (1 - x),
        ),
    ]:
        want = (law(a + step).ppf(quantiles) - law(a - step).ppf(quantiles)) / (2 * step)
        with reproducible():
            got = gradient(torch.tensor(law(a).ppf(quantiles)))
        np.testing.assert_allclose(got, want, rtol=1e-6)
