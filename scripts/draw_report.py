"""Draws docs/images/report.png, the README's picture of a report. Run it through `make picture`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

PICTURE = Path(__file__).resolve().parent.parent / "docs/images/report.png"
WIDTH, HEIGHT = 900, 1095


def faulty_matmul(x: Matrix, y: Matrix) -> Matrix:
    """Works on 64 columns at a time. The last, narrower tile forgets the last terms."""
    result = x @ y
    depth, columns = (length // 64 * 64 for length in y.shape)
    result[:, columns:] = x[:, :depth] @ y[:depth, columns:]
    return result


def main() -> None:
    generator = np.random.default_rng(0)
    x, y = (generator.standard_normal(shape, np.float32) for shape in ((64, 200), (200, 500)))
    with tempfile.TemporaryDirectory() as folder:
        for name, array in {"x": x, "y": y, "got": faulty_matmul(x, y)}.items():
            np.save(Path(folder, name), array)
        judge = "-m samebits judge matmul x.npy y.npy --got got.npy --html report.html"
        if subprocess.run([sys.executable, *judge.split()], cwd=folder).returncode != 1:
            sys.exit("the judge did not report the fault")
        # Chromium's sandbox does not start as root. No host name resolves, so it calls nobody.
        flags = ["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += ["--hide-scrollbars", f"--window-size={WIDTH},{HEIGHT}", f"--screenshot={PICTURE}"]
        subprocess.run(
            ["chromium", *flags, "report.html"], cwd=folder, check=True, capture_output=True
        )


if __name__ == "__main__":
    main()
