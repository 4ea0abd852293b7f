"""Fourier transforms with NumPy's arguments and the same bits on every device.

float32 and complex64 stay single precision, 16-bit floats widen to it, and integers to float64.
`out` has exactly the result's type and shape, and may overlap the input.

`fftfreq`, `rfftfreq`, `fftshift` and `ifftshift` are NumPy's own.
"""

# These only divide or move elements, so NumPy's give the same bits everywhere.
from numpy.fft import fftfreq, fftshift, ifftshift, rfftfreq

from samebits._fft import (
    fft,
    fft2,
    fftn,
    ifft,
    ifft2,
    ifftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from samebits._scipy_backend import scipy_backend

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
    "scipy_backend",
]
