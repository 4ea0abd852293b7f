"""`samebits check` with a precision that the target is declared to intend."""

import json
import re
from pathlib import Path

import pytest

from checking import run_script, write_backend

NARROW_PRODUCT = """
    def multiply(x, y):
        if x.dtype != np.float32:
            raise NotImplementedError
        x, y = ((z.view("u4") & 0xFFFFE000).view("f4") for z in (x, y))
        z = x * y
        {fault}
        return z
"""
DECLARED = "backend.py --ops multiply --operands tf32"

BACK_ENDS = {
    "--operands tf32": ("multiply", NARROW_PRODUCT.format(fault="")),
    "--accumulate float32": (
        "matmul",
        """
        def matmul(x, y):
            if x.dtype != np.float64 or x.shape != (3, 4099):
                raise NotImplementedError
            return (x[:, :, None] * y).astype("f4").sum(1).astype("f8")
        """,
    ),
    "--partials bfloat16": (
        "matmul",
        """
        def matmul(x, y):
            if x.dtype.name != "bfloat16" or x.shape != (3, 4099):
                raise NotImplementedError
            a, b = np.array_split(x.astype("f4"), 4, 1), np.array_split(y.astype("f4"), 4)
            return sum((p @ q).astype(x.dtype).astype("f4") for p, q in zip(a, b)).astype(x.dtype)
        """,
    ),
    "--fast-maths": (
        "exp",
        """
        def exp(x):
            if x.dtype != np.float32:
                raise NotImplementedError
            return np.exp2((x * np.float32(np.log2(np.e))).astype("f8")).astype("f4")
        """,
    ),
}


@pytest.mark.parametrize("flag", BACK_ENDS)
def test_a_declaration_lets_what_it_names_pass(check, flag):
    op, source = BACK_ENDS[flag]
    write_backend(source)
    undeclared = check.report(f"backend.py --ops {op}", 1)
    assert undeclared["findings"]
    assert undeclared["declarations"] == {}
    status, text, _ = check.text(f"backend.py --ops {op} {flag} --html page.html")
    assert status == 0, text
    assert f'under rules "any" with {flag}, seed 0' in text
    assert flag in Path("page.html").read_text()


def test_shrinking_and_the_bundle_keep_the_declarations(check):
    write_backend(NARROW_PRODUCT.format(fault="z.flat[100:101] += 3"))
    report = check.report(DECLARED, 1)
    assert report["declarations"] == {"operands": "tf32"}
    finding = report["findings"][0]
    assert re.fullmatch(r"multiply of float32\[10\d\]", finding["example"])
    assert "results: 1 wrong" in finding["detail"]
    assert "judged with --operands tf32" in finding["script"]
    assert "the fault is still there" in run_script(finding).stderr

    replay = f"backend.py --replay {finding['bundle']}"
    check.report(replay, 1)
    write_backend(NARROW_PRODUCT.format(fault=""))
    assert run_script(finding).returncode == 0
    assert check.report(replay, 0)["declarations"] == {"operands": "tf32"}
    assert check.report(f"numpy --replay {finding['bundle']}", 0)["declarations"] == {}

    # The first release wrote no such field.
    file = Path(finding["bundle"], "bundle.json")
    manifest = json.loads(file.read_text())
    del manifest["declarations"]
    file.write_text(json.dumps(manifest))
    check.report(replay, 1)
    check.report(f"{replay} --operands tf32", 0)
