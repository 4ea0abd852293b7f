"""`samebits check` on real libraries, and on back ends with each kind of fault planted."""

import os
from itertools import islice
from pathlib import Path

import pytest

import samebits as sb
from checking import run_script, verdicts, write_backend
from samebits._operations import OPERATIONS
from samebits.check.attempt import try_probe
from samebits.check.probes import probes_of, types_of
from samebits.check.targets import find_target
from samebits.check.worker import Worker
from study.faults import FAULTS

# The variant, and the operation and type to plant it in. index_overflow is tested with --large.
PLANTED = {
    "index_out_of_range": (0, "argmin", "float16"),
    "duplicate_index": (0, "topk", "int8"),
    "index_value_mismatch": (0, "mode", "int16"),
    "index_offset": (2, "argmax", "int32"),
    "tie_rule": (2, "argmax", "uint8"),
    "start_value": (1, "max", "float64"),
    "nan_dropped": (0, "cummax", "float64"),
    "tail_skipped": (2, "sum", "float64"),
    "terms_skipped": (0, "sum", "float64"),
    "strides_ignored": (1, "negative", "float64"),
    "narrow_accumulator": (1, "sum", "float16"),
    "narrow_operands": (3, "multiply", "float64"),
    "flush_to_zero": (0, "add", "float64"),
    "dtype_reinterpreted": (0, "add", "float64"),
    "intermediate_overflow": (3, "tanh", "float32"),
    "cancellation": (1, "var", "float64"),
    "rounding_mode": (0, "astype", "float64"),
    "fast_maths": (0, "exp", "float32"),
    "wrong_scale": (5, "var", "float16"),
    "conjugated": (0, "fft", "complex128"),
    "unwritten_output": (2, "sqrt", "float64"),
    "bit_flip": (2, "exp", "float64"),
}
FROM_THE_STUDY = """
    from study import faults, honest

    def in_one_type(function):
        def call(x, *others, **arguments):
            if x.dtype.name not in {types!r}:
                raise NotImplementedError
            return function(x, *others, **arguments)
        return call

    globals().update({{op: in_one_type(function) for op, function in {backend}.items()}})
"""


def test_every_kind_of_fault_is_planted():
    assert {*PLANTED, "index_overflow"} == set(FAULTS)


@pytest.mark.parametrize("cause", PLANTED)
def test_a_planted_fault_is_caught_and_named(check, cause):
    variant, op, dtype = PLANTED[cause]
    backend = f"faults.backend({cause!r}, {variant})"
    write_backend(FROM_THE_STUDY.format(backend=backend, types=[dtype]))
    rules = "numpy" if cause == "tie_rule" else "any"
    findings = check.report(f"backend.py --ops {op} --rules {rules}", 1)["findings"]
    assert [finding["fault"] for finding in findings] == [cause]


def test_an_honest_back_end_passes(check):
    types = ["float16", "complex128"]
    write_backend(FROM_THE_STUDY.format(backend="honest.backend('blocked')", types=types))
    ops = {op for _, op, _ in PLANTED.values()}
    report = check.report(f"backend.py --ops {','.join(sorted(ops))}", 0)
    assert {row["op"] for row in report["results"] if row["cases"]} == ops


@pytest.mark.parametrize("name", ["numpy", "torch:cpu", "jax", "onnxruntime", "samebits"])
def test_every_call_of_a_target_computes_what_it_stands_for(name):
    """On ordinary input, where no library has a fault, and with every argument that probes use."""
    target = find_target(name)
    with Worker(target, timeout=60) as worker:
        for op in target.calls:
            tried = {}
            for probe in islice(probes_of(op, types_of(op)[0], seed=0), 12):
                if probe.kind in ("ordinary", "axes"):
                    tried.setdefault((*probe.arguments, probe.arguments.get("norm")), probe)
            attempts = [try_probe(worker, probe, 1) for probe in tried.values()]
            assert attempts[0].verdict != "unsupported", (op, attempts[0].detail)
            assert [attempt.detail for attempt in attempts if attempt.failed] == []


def test_cupy_has_calls_that_parse():
    """`make gpu-check` runs them."""
    target = find_target("cupy")
    assert set(target.calls) <= set(OPERATIONS)
    for op in target.calls:
        source = target.source(next(probes_of(op, types_of(op)[0], seed=0)))
        assert "got" in compile(source, op, "exec").co_names


def test_torchs_mode_with_nan_is_found_with_a_plugin_loaded(check, monkeypatch):
    Path("plugin.py").write_text(
        "import torch\ntorch.argmin = lambda x, dim: x.argmin(dim) * 0 - 1"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    report = check.report("torch --ops mode,argmin --import plugin", 1)
    assert (report["target"], report["rules"]) == ("torch:cpu", "torch")
    mode, planted = report["findings"]
    assert mode["places"] == {"mode": ["float32", "float64", "float16", "bfloat16"]}
    assert "np.nan" in mode["script"]
    assert "the fault is still there" in run_script(mode).stderr.partition("AssertionError")[2]
    assert (planted["fault"], list(planted["places"])) == ("index_out_of_range", ["argmin"])
    assert verdicts(report, "mode")["uint32"] == "unsupported"


def test_onnx_runtimes_script_turns_telemetry_off_before_the_import(check):
    (finding,) = check.report("onnxruntime --ops norm", 1)["findings"]
    before, _, _ = finding["script"].partition("import onnxruntime")
    assert 'os.environ["ORT_DISABLE_TELEMETRY"] = "1"' in before
    assert "AssertionError: the fault is still there" in run_script(finding).stderr


def test_what_jax_documents_is_known_unless_rules_are_given():
    assert find_target("jax").documented == ("flush_to_zero",)
    assert find_target("jax", rules="numpy").documented == ()


def test_samebits_does_not_drift(check):
    report = check.report("--drift samebits --ops topk,sum,exp,rfft --html page.html", 0)
    assert report["target_version"] == sb.__version__
    assert {changes for row in report["results"] for changes in row["changes"].values()} == {False}
    assert "changed in 0 of 4 operations" in Path("page.html").read_text()
