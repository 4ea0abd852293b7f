"""The error of a transform on random input. Run it to print the table in docs/recipes/fft.md."""

import numpy as np
import scipy.fft


def random_input(name, length, real_type, points=1 << 16):
    rng = np.random.default_rng(length)
    shape = max(points // length, 1), length
    x = rng.standard_normal(shape).astype(real_type)
    return x if name == "rfft" else x + 1j * rng.standard_normal(shape).astype(real_type)


def relative_error(transform, name, x):
    """The mean over the rows of the relative L2 error, against a transform in long double."""
    length = x.shape[1]
    wide = x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)
    exact = getattr(scipy.fft, name)(wide, length)
    errors = np.linalg.norm(np.asarray(transform(x, length)) - exact, axis=1)
    return float(np.mean(errors / np.linalg.norm(exact, axis=1)))


def print_table():
    """Of `ifft`, since NumPy's unscaled transforms of float32 work in float64."""
    import torch

    import samebits

    transforms = [samebits.fft.ifft, np.fft.ifft, lambda x, n: torch.fft.ifft(torch.tensor(x), n)]
    for length in (16, 1024, 2**20, 1000, 10**6, 127, 131, 1000003):
        errors = [
            relative_error(transform, "ifft", random_input("ifft", length, real_type))
            / np.finfo(real_type).eps
            for real_type in (np.float32, np.float64)
            for transform in transforms
        ]
        print(f"| {length} | {' | '.join(f'{error:.2f}' for error in errors)} |")


if __name__ == "__main__":
    print_table()
