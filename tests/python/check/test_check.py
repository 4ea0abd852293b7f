"""`samebits check`: what it makes of a back end that fails, crashes, hangs or wavers."""

import signal
from pathlib import Path

import pytest

from checking import STARTS_PAST_THE_END, run_script, verdicts, write_argmax, write_backend
from samebits._operations import OPERATIONS
from samebits.check.probes import FAMILIES, large

ARGMIN = """
def argmin(x, axis=None):
    if x.dtype != np.int8:
        raise NotImplementedError
    return np.argmin(x, axis)
"""


def test_every_operation_has_probes():
    assert set(FAMILIES) == set(OPERATIONS)


def test_a_run_that_checks_nothing_fails(check):
    write_argmax("pass")
    report = check.report("backend.py --ops sum", 1)
    assert (report["ok"], report["findings"]) == (False, [])
    assert "nothing was checked" in report["summary"]


def test_an_honest_file_passes_and_what_it_lacks_is_unsupported(check):
    write_argmax("print('noise'); os.write(1, b'noise'); os.write(2, b'noise')")
    report = check.report("backend.py --ops argmax,fft.fft", 0)
    assert (report["version"], report["rules"], report["findings"]) == (1, "any", [])
    assert verdicts(report, "argmax").pop("float32") == "identical"
    assert {row["verdict"] for row in report["results"][1:]} == {"unsupported"}
    assert not Path("samebits-findings").exists()


def test_one_fault_is_one_small_finding_whose_script_fails_until_it_is_fixed(check):
    write_argmax(
        STARTS_PAST_THE_END,
        ("float32", "float16", "int8"),
        "def argmin(x, axis=None): return argmax(-x if x.dtype == 'f4' else x > 0, axis)",
    )
    report = check.report("backend.py --ops argmax,argmin", 1)
    (finding,) = report["findings"]
    assert finding["places"] == {"argmax": ["float32", "float16"], "argmin": ["float32"]}
    assert (finding["fault"], finding["behaviour"]) == ("index_out_of_range", "steady")
    assert report["results"][0]["causes"][0] == "index_out_of_range"
    assert "x = np.array([-np.inf], 'float32')" in finding["script"]
    assert "import samebits" not in finding["script"]
    assert "the fault is still there" in run_script(finding).stderr
    write_argmax()
    assert run_script(finding).returncode == 0


def test_two_faults_are_two_findings(check):
    write_argmax("x = np.where(np.isnan(x), -np.inf, np.where(abs(x) < 1.1e-38, 0, x))")
    findings = check.report("backend.py --ops argmax", 1)["findings"]
    assert {finding["fault"] for finding in findings} == {"nan_dropped", "flush_to_zero"}


def test_a_search_that_starts_from_zero_is_not_also_said_to_flush(check):
    write_argmax("x = np.where(x < 0, 0, x)")
    findings = check.report("backend.py --ops argmax", 1)["findings"]
    assert [finding["fault"] for finding in findings] == ["start_value"]


def test_a_fault_of_one_type_does_not_take_the_blame_for_anothers(check):
    write_backend("""
        def cumsum(x, axis):
            if x.dtype == np.float32:
                return np.cumsum(np.where(abs(x) < 2.0**-126, 0 * x, x), axis)
            if x.dtype == np.float16:
                return np.cumsum(x, axis)
            raise NotImplementedError
    """)
    findings = check.report("backend.py --ops cumsum", 1)["findings"]
    assert {finding["fault"]: finding["places"]["cumsum"] for finding in findings} == {
        "flush_to_zero": ["float32"],
        "narrow_accumulator": ["float16"],
    }


def test_unexplained_failures_are_one_finding_for_each_formula(check):
    write_backend("""
        def inexact(function):
            def call(x):
                if x.dtype != np.float64:
                    raise NotImplementedError
                return function(x) * np.random.default_rng(0).normal(1, 1e-9, x.shape)
            return call
        sin, cos, tanh = map(inexact, (np.sin, np.cos, np.tanh))
    """)
    findings = check.report("backend.py --ops sin,cos,tanh", 1)["findings"]
    assert [(found["fault"], list(found["places"])) for found in findings] == [
        ("unexplained", ["sin", "cos"]),
        ("unexplained", ["tanh"]),
    ]


def test_a_tie_is_a_fault_only_under_rules_that_say_so(check):
    write_argmax("if axis == -1: return x.shape[-1] - 1 - np.argmax(x[..., ::-1], axis)")
    assert verdicts(check.report("backend.py --ops argmax", 0), "argmax")["float32"] == "valid"
    (finding,) = check.report("backend.py --ops argmax --rules torch", 1)["findings"]
    assert finding["causes"] == ["tie_rule"]


@pytest.mark.parametrize(
    ("condition", "example"),
    [
        ("x.shape[-1] == 1024", "[1024]"),
        ("x.shape[-1] > 2**16", "[65537]"),
        ("x.ndim == 3 and axis == 1", "axis=1"),
        ("0 in x.strides and x.size > 1", "broadcast"),
        ("x.strides[-1] < 0", "reversed"),
    ],
)
def test_a_fault_at_one_size_axis_or_layout_is_found_and_its_script_keeps_it(
    check, condition, example
):
    write_argmax(f"if {condition}: return np.argmax(x, axis) * 0 - 1")
    (finding,) = check.report("backend.py --ops argmax", 1)["findings"]
    assert example in finding["example"].replace("[1,", "[")
    assert "the fault is still there" in run_script(finding).stderr


def test_a_result_of_the_wrong_shape_is_wrong_but_a_wider_float_is_not(check):
    write_argmax(
        "return np.zeros((2, 3, 4, 5), int)",
        more="""
        def max(x, axis=None):
            if x.dtype != np.float16:
                raise NotImplementedError
            return np.max(x.astype(float), axis)
        """,
    )
    (finding,) = check.report("backend.py --ops argmax,max", 1)["findings"]
    assert list(finding["places"]) == ["argmax"]
    assert "returned int64[2,3,4,5]" in finding["detail"]
    assert "the fault is still there" in run_script(finding).stderr


@pytest.mark.parametrize(
    ("ending", "detail", "status"),
    [
        ("os.kill(os.getpid(), signal.SIGSEGV)", "signal 11", -signal.SIGSEGV),
        ("os._exit(7)", "exited with status 7", 7),
        ("raise RuntimeError('lost the device')", "RuntimeError: lost the device", 1),
    ],
)
def test_a_crash_is_one_finding_and_the_run_goes_on(check, monkeypatch, ending, detail, status):
    monkeypatch.setattr("samebits.check.shrink._ATTEMPTS", 40)
    write_argmax(f"if x.shape[-1] == 33: {ending}", more=ARGMIN)
    report = check.report("backend.py --ops argmax,argmin", 1)
    (finding,) = report["findings"]
    assert (finding["verdict"], finding["behaviour"]) == ("crashed", "steady")
    assert detail in finding["detail"]
    assert verdicts(report, "argmax")["float32"] == "crashed"
    assert verdicts(report, "argmin")["int8"] == "identical"
    assert run_script(finding).returncode == status


def test_a_hang_is_one_finding_and_the_run_goes_on(check):
    write_argmax("print('waiting for the device'); time.sleep(600)", more=ARGMIN)
    report = check.report("backend.py --ops argmax,argmin --timeout 1.5", 1)
    (finding,) = report["findings"]
    assert (finding["verdict"], finding["fault"]) == ("crashed", "hang")
    assert finding["log"] == "waiting for the device"
    assert verdicts(report, "argmax") == {"float32": "crashed"}
    assert verdicts(report, "argmin")["int8"] == "identical"


@pytest.mark.parametrize(
    "fault",
    [
        "if calls % 7 == 0: return np.argmax(x, axis) ^ 2**20",
        "if x.shape == (67, 67): return np.argmax(x, axis) ^ (np.arange(67) == calls % 67) << 20",
    ],
)
def test_a_fault_that_comes_and_goes_points_to_selftest(check, fault):
    write_argmax(fault)
    (finding,) = check.report("backend.py --ops argmax", 1)["findings"]
    assert finding["behaviour"] == "intermittent"
    assert "samebits selftest" in finding["advice"]
    assert "another result" in run_script(finding).stderr
    check.report(f"backend.py --replay {finding['bundle']}", 1)


def test_legal_results_that_vary_are_drift_and_no_finding(check):
    write_argmax("if calls % 2 and axis == -1: return x.shape[-1] - 1 - x[..., ::-1].argmax(1)")
    report = check.report("backend.py --ops argmax", 0)
    assert report["results"][0]["behaviour"] == "drifting"
    assert "Drifting" in report["notes"][0]


def test_the_seed_alone_decides_the_inputs(check):
    write_argmax("open('seen', 'ab').write(x.tobytes()[:64])", more=ARGMIN)
    seen = []
    for line in ("--ops argmax", "--ops argmin,argmax", "--ops argmax --seed 1"):
        check.report(f"backend.py {line}", 0)
        seen.append(Path("seen").read_bytes())
        Path("seen").unlink()
    assert seen[0] == seen[1] != seen[2]


def test_large_finds_an_index_cut_to_32_bits(check, monkeypatch):
    # The zeros are never written, so they take no memory. Only the first probe is worth the time.
    probes = large.large_probes
    monkeypatch.setattr("samebits.check.survey.large_probes", lambda *a: [next(probes(*a))])
    write_argmax("return np.argmax(x, axis).astype(np.int32)", ("int8",))
    (finding,) = check.report("backend.py --ops argmax --large", 1)["findings"]
    assert finding["fault"] == "index_overflow"
    assert "np.zeros((2147483683,)" in finding["script"]
    assert sum(file.stat().st_size for file in Path(finding["bundle"]).iterdir()) < 10_000


@pytest.mark.parametrize("op", ["max", "sum", "negative", "add"])
def test_large_judges_what_lies_past_the_limit(check, monkeypatch, op):
    monkeypatch.setattr(large, "ELEMENTS", 2**20)
    source = """
        import samebits as sb
        def {op}(*inputs, **arguments):
            if inputs[0].dtype != np.float16:
                raise NotImplementedError
            for x in inputs if {faulty} else ():
                if x.size > 2**20:
                    x.flat[2**20:] = 0
            return sb.{op}(*inputs, **arguments)
    """
    write_backend(source.format(op=op, faulty=False))
    check.report(f"backend.py --ops {op} --large", 0)
    write_backend(source.format(op=op, faulty=True))
    report = check.report(f"backend.py --ops {op} --large", 1)
    assert sum(row["failed"] for row in report["results"]) == (2 if op in ("max", "sum") else 1)
    assert "the fault is still there" in run_script(report["findings"][0]).stderr


def test_drift_names_each_thing_that_changes_the_bits(check):
    write_backend("""
        import os
        calls = iter(range(10**6))
        def negative(x): return x * 0
        def abs(x): return x * 0 + int(os.environ["OMP_NUM_THREADS"])
        def sqrt(x): return x * 0 + x.flags.c_contiguous
        def sin(x): return x * 0 + len(x)
        def cos(x): return x * 0 + ("ATEN_CPU_CAPABILITY" in os.environ)
        def exp(x): return x * 0 + next(calls)
    """)
    report = check.report("--drift backend.py --ops negative,abs,sqrt,sin,cos,exp,log", 0)
    changed = {
        row["op"]: [factor for factor, changes in row["changes"].items() if changes]
        for row in report["results"]
    }
    assert changed.pop("exp")[0] == "run"
    assert changed == {
        "negative": [],
        "abs": ["threads"],
        "sqrt": ["layout"],
        "sin": ["batch size"],
        "cos": ["instruction set"],
        "log": [],
    }
    assert report["summary"] == "The bits changed in 5 of 6 operations"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "check needs a target"),
        ("tensorflow", "there is no target 'tensorflow'"),
        ("absent.py", "absent.py: there is no such file"),
        ("broken.py", "broken.py did not load: SyntaxError"),
        ("dies.py", "dies.py did not load: exited with status 3"),
        ("numpy --import no_such_plugin", "No module named 'no_such_plugin'; install it"),
        ("numpy --import a;b", "--import takes the name of a module"),
        ("samebits:cuda:99", "cuda:99"),
        ("numpy --ops sum,summ", "there is no operation 'summ'"),
        ("numpy --ops ,", "there is no operation ''"),
        ("numpy --rules jax", "invalid choice"),
        ("numpy --seed -1", "--seed must be"),
        ("numpy --timeout nan", "--timeout must be"),
        ("numpy --drift --large", "--large does not go with --drift"),
        ("numpy --drift --fast-maths", "--fast-maths does not go with --drift"),
        ("numpy --operands int8", "int8"),
        ("numpy --html absent/page.html", "in a folder that exists"),
        ("dies.py --junit dies.py", "is also named for another purpose"),
        ("numpy --write-known dies.py", "dies.py, line 1"),
        ("numpy --bundles dies.py/here", "cannot hold bundles"),
    ],
)
def test_bad_usage(check, line, message):
    write_backend("def argmax(:", "broken.py")
    write_backend("raise SystemExit(3)", "dies.py")
    assert message in check.error(line)
