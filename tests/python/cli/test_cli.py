"""The command's `run`, `judge`, `devices` and `demo`, and how it ends."""

import ast
import inspect
import json
import os
import re
import signal
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import oracle
import samebits as sb
from elementwise_inputs import OPERATIONS as ELEMENTWISE
from elementwise_inputs import operands_for
from samebits import _core
from samebits._cases import function_named, operation_cases
from samebits._operations import OPERATIONS
from samebits.cli import main

COMMAND = [sys.executable, "-m", "samebits"]
TIED = np.array([[1, 5, 5, 1, 0], [2, 2, 7, 7, 3]], np.float32)
CUBE = np.random.default_rng(0).standard_normal((3, 4, 5))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a line in a folder with x.npy and cube.npy; gives status, output and error text."""
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", TIED)
    np.save("cube.npy", CUBE)
    return lambda line: (main(line.split()), *capsys.readouterr())


def report_of(command, line, status=0):
    got, out, err = command(f"{line} --json")
    assert (got, err) == (status, "")
    return json.loads(out)


def test_run_gives_the_oracles_mode_on_every_device(command, device):
    x = np.random.default_rng(1).standard_normal((3, 2, 100, 100)).astype(np.float16)
    np.save("batch.npy", x)
    report = report_of(command, f"run mode batch.npy --axis -1 --device {device} -o out.npz")
    assert report["device"] == device
    expected = oracle.mode(x)
    assert report["outputs"] == [
        {"name": name, "dtype": y.dtype.name, "shape": [3, 2, 100], "digest": oracle.digest(y)}
        for name, y in zip(["values", "indices"], expected, strict=True)
    ]
    with np.load("out.npz") as written:
        oracle.assert_same_bits((written["values"], written["indices"]), expected)


def test_run_prints_the_device_digests_and_small_results(command):
    status, out, _ = command("run mode x.npy --ties largest --index first --return-counts")
    assert status == 0
    assert out.startswith("mode on cpu (the best path here: cpu:")
    assert f"indices  int64[2]    {oracle.digest(np.array([1, 2]))}" in out
    assert "values = [5.0, 7.0]\nindices = [1, 2]\ncounts = [2, 2]\n" in out


@pytest.mark.parametrize(
    ("flag", "axis"),
    [
        ("", None),
        ("--axis none", None),
        ("--axis -1", -1),
        ("--axis 0,2", (0, 2)),
        ("--axis -2,-1", (1, 2)),
        ("--axis=-3,1", (0, 1)),
    ],
)
def test_axis_spellings(command, flag, axis):
    assert command(f"run max cube.npy {flag} --keepdims -o out.npy")[0] == 0
    oracle.assert_same_bits(np.load("out.npy"), CUBE.max(axis, keepdims=True))


def test_bfloat16_is_read_on_request_and_written_with_its_type(command):
    np.save("b.npy", TIED.astype(ml_dtypes.bfloat16))
    status, _, err = command("run max b.npy")
    assert status == 2
    assert "--dtype bfloat16" in err
    assert command("run max b.npy --axis 1 --dtype bfloat16 -o out.npy")[0] == 0
    _, out, _ = command("run min out.npy")
    assert "bfloat16[]" in out
    assert "values = 5\n" in out


def test_the_table_has_every_operation_with_its_own_keywords():
    products = {"prod", "cumprod"}  # They have no judge.
    private = {row.name for row in _core.primitives() if not row.is_public}
    assert set(OPERATIONS) == {case.operation for case in operation_cases()} - private - products
    for name, operation in OPERATIONS.items():
        parameters = set(inspect.signature(function_named(name)).parameters) - {"device", "out"}
        assert {*operation.inputs, *operation.optional, *operation.flags} == parameters


@pytest.mark.parametrize(
    ("line", "keywords"),
    [
        ("sum cube.npy", {}),
        ("sum cube.npy --axis 0,2 --dtype float16", {"axis": (0, 2), "dtype": "float16"}),
        ("mean cube.npy --axis 1 --keepdims", {"axis": 1, "keepdims": True}),
        ("norm x.npy --dtype bfloat16", {"dtype": ml_dtypes.bfloat16}),
        ("var x.npy --axis 1 --correction 1", {"axis": 1, "correction": 1}),
        ("std cube.npy --correction 1.5", {"correction": 1.5}),
        ("cumsum x.npy --dtype float64", {"dtype": "float64"}),
        ("vecdot x.npy other.npy --axis 0", {"axis": 0}),
        ("index_add x.npy index.npy other.npy", {}),
        ("astype cube.npy --dtype bfloat16", {"dtype": ml_dtypes.bfloat16}),
        ("rfft x.npy --n 6 --axis 0 --norm ortho", {"n": 6, "axis": 0, "norm": "ortho"}),
        ("ifftn cube.npy --s -1,5 --axes -1,0", {"s": (-1, 5), "axes": (-1, 0)}),
        ("fftn cube.npy --axes 1", {"axes": (1,)}),
        ("astype cube.npy --dtype uint8", {"dtype": "uint8"}),
    ],
)
def test_run_passes_on_its_inputs_and_flags(command, line, keywords):
    np.save("other.npy", CUBE[0, :2].astype(np.float32))
    np.save("index.npy", [1, 1])
    name, *words = line.split()
    inputs = [np.load(word) for word in words if word.endswith(".npy")]
    assert command(f"run {line} -o out.npy")[0] == 0
    oracle.assert_same_bits(sb.load("out.npy"), getattr(oracle, name)(*inputs, **keywords))


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_run_takes_the_operands_of_an_elementwise_operation_in_order(command, name):
    operands = operands_for(name, np.dtype(np.float32), (3, 40))
    files = [f"{place}.npy" for place in range(len(operands))]
    for file, operand in zip(files, operands, strict=True):
        np.save(file, operand)
    assert command(f"run {name} {' '.join(files)} -o out.npy")[0] == 0
    oracle.assert_same_bits(np.load("out.npy"), getattr(oracle, name)(*operands))


@pytest.mark.parametrize(
    ("line", "keywords"),
    [
        ("sort", {}),
        ("sort --axis 0 --descending", {"axis": 0, "descending": True}),
        ("argsort --descending", {"descending": True}),
        ("topk --k 3", {"k": 3}),
        ("topk --k 1 --axis 0 --largest", {"k": 1, "axis": 0}),
        ("topk --k 2 --no-largest", {"k": 2, "largest": False}),
        ("kthvalue --k 7 --axis none", {"k": 7, "axis": None}),
        ("median_low --keepdims", {"keepdims": True}),
        ("cummax", {}),
        ("cummin --axis 0", {"axis": 0}),
    ],
)
def test_run_sorts_and_names_the_results(command, line, keywords):
    name, _, flags = line.partition(" ")
    assert command(f"run {name} x.npy {flags} -o out.npz")[0] == 0
    want = getattr(oracle, name)(TIED, **keywords)
    single = {"sort": "values", "argsort": "indices"}
    named = {single[name]: want} if name in single else want._asdict()
    with np.load("out.npz") as written:
        assert list(written) == list(named)
        oracle.assert_same_bits(tuple(written.values()), tuple(named.values()))


def test_judge_offers_what_the_librarys_judge_knows(command, capsys):
    with pytest.raises(ValueError, match="one of") as refusal:
        sb.judge("unknown", TIED, TIED)
    known = re.search("one of (.*);", str(refusal.value))[1].split(", ")
    with pytest.raises(SystemExit):
        command("judge --help")
    _, operations = capsys.readouterr().out.split("operations:\n")
    assert {line.split()[0] for line in operations.splitlines()} == set(known)


@pytest.mark.parametrize("name", OPERATIONS)
def test_judge_reads_what_run_wrote(command, name):
    np.save("index.npy", [2, 0, 2])
    np.save("key.npy", np.uint64([1, 2]))
    np.save("turned.npy", CUBE.swapaxes(1, 2))
    operation = OPERATIONS[name]
    files = {"index": "index.npy", "key": "key.npy"} | (
        {"y": "turned.npy"} if name == "matmul" else {}
    )
    flags = {"k": "--k 2", "dtype": "--dtype float16", "size": "--size 2,3"}
    words = [files.get(role, "cube.npy") for role in operation.inputs]
    words += [flags[flag] for flag in operation.required]
    call = " ".join([name, *words])
    assert command(f"run {call} -o out.npz")[0] == 0
    report = report_of(command, f"judge {call} --got out.npz --rules samebits")
    assert report["verdict"] == "identical"


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("argmax x.npy --axis 1 --got last.npy", "valid"),
        ("argmax x.npy --axis 1 --got last.npy --ties first", "wrong"),
        ("argmax x.npy --axis 1 --got last.npy --ties last", "identical"),
        ("argmax x.npy --axis 1 --got last.npy --rules torch", "wrong"),
        ("mode x.npy --got large.npy", "valid"),
        ("mode x.npy --got large.npy --ties smallest", "wrong"),
        ("mode x.npy --got large.npy --got last.npy", "valid"),
        ("mode x.npy --got large.npy last.npy --ties largest", "identical"),
        ("mode x.npy --got large.npy none --ties largest", "identical"),
        ("mode x.npy --got none --got last.npy --index first", "wrong"),
        ("mode x.npy --got indices_only.npz", "valid"),
        ("mode x.npy --got indices_first.npz", "wrong"),
        ("mode x.npy --got indices_first.npz:values", "valid"),
    ],
)
def test_judge_verdicts(command, line, verdict):
    large, last = np.array([5, 7], np.float32), np.array([2, 3])
    np.save("large.npy", large)
    np.save("last.npy", last)
    np.savez("indices_only.npz", indices=last)
    np.savez("indices_first.npz", indices=[4, 4], values=large)
    status = int(verdict == "wrong")
    assert report_of(command, f"judge {line}", status)["verdict"] == verdict
    assert command(f"judge {line}")[1].startswith(f"{line.split()[0]}: {verdict}")


def test_judge_takes_declarations_as_flags(command):
    np.savez("fast.npz", x=np.float32([12.7]), got=np.float32([327747.56]))
    np.savez("split.npz", x=np.float32([1.001, 2.003, 3.007]), got=np.float32(6))
    for line, flag in [("exp", "--fast-maths"), ("sum", "--partials bfloat16")]:
        file = "fast.npz" if line == "exp" else "split.npz"
        call = f"judge {line} {file}:x --got {file}:got"
        assert command(call)[0] == 1
        assert command(f"{call} {flag}")[0] == 0


def test_a_layer_is_run_and_judged_by_name(command):
    np.save("mask.npy", np.tri(4, dtype=bool))
    inputs = "cube.npy cube.npy cube.npy"
    assert command(f"run attention {inputs} mask.npy --scale 0.5 -o out.npy")[0] == 0
    assert report_of(command, f"judge attention {inputs} --causal --scale 0.5 --got out.npy")["ok"]
    report = report_of(command, f"judge attention {inputs} --causal --got out.npy", 1)
    assert report["causes"][0] == "wrong_constant"


@pytest.mark.parametrize(
    "source",
    [
        "import samebits as sb\nf = lambda x: sb.exp(x / 3)",
        "import torch\nf = lambda x: (x / 3).exp()",
    ],
)
def test_a_reference_comes_from_a_file(command, tmp_path, source):
    (tmp_path / "reference.py").write_text(source)
    np.savetxt("got.txt", np.exp(TIED / 3), "%.4f")
    np.save("bad.npy", np.exp(TIED / 2))
    assert report_of(command, "judge reference.py:f x.npy --got got.txt")["ok"]
    assert not report_of(command, "judge reference.py:f x.npy --got bad.npy", 1)["ok"]
    for name, words in [("reference.py:g", "no function"), ("missing.py:f", "no such file")]:
        status, _, error = command(f"judge {name} x.npy --got bad.npy")
        assert status == 2 and words in error


def test_judge_json_has_causes_and_counts(command):
    np.save("lowest.npy", np.full((2, 10), -np.inf, np.float32))
    np.save("got.npy", [10, 10])
    report = report_of(command, "judge argmax lowest.npy --axis -1 --got got.npy", status=1)
    assert report["causes"] == ["index_out_of_range"]
    assert report["counts"]["wrong"] == 2


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("", "COMMAND"),
        ("frobnicate", "frobnicate"),
        ("run moda x.npy", "moda"),
        ("run mode", "INPUT"),
        ("run mode x.npy cube.npy", "cube.npy"),
        ("run mode x.npy --axis 7", "got 7"),
        ("run mode x.npy --axis last", "last"),
        ("run mode x.npy --axis 0,1", "axis"),
        ("run max x.npy --axis 0,-2", "axis"),
        ("run max x.npy --axis 99999999999999999999", "axis"),
        ("run max x.npy --ties last", "--ties"),
        ("run argmax x.npy --return-counts", "--return-counts"),
        ("run mode x.npy --ties first", "first"),
        ("run mode x.npy --keep", "--keep"),
        ("run mode x.npy --device gpu", "gpu"),
        ("run mode x.npy --device cuda:99 --json", "cuda:99"),
        ("run mode absent.npy", "absent.npy"),
        ("run mode complex.npy", "complex"),
        ("run mode x.npy -o out.npy", "out.npy"),
        ("run mode x.npy -o out.txt", "out.txt"),
        ("run mode x.npy -o absent/out.npz", "absent/out.npz"),
        ("run topk x.npy", "needs --k"),
        ("run topk x.npy --k 6", "6"),
        ("run kthvalue x.npy --k 1.5", "1.5"),
        ("run sort x.npy --axis none", "axis"),
        ("run sort x.npy --k 2", "--k"),
        ("run sum x.npy --correction 1", "--correction"),
        ("run sum x.npy --dtype float24", "float24"),
        ("run sum x.npy --dtype f4,(", "f4,("),
        ("run var x.npy --correction one", "one"),
        ("run var x.npy --correction -1", "correction"),
        ("run vecdot x.npy", "x, y"),
        ("run vecdot x.npy cube.npy", "float32 and float64"),
        ("run add x.npy", "x, y"),
        ("run fma x.npy x.npy", "x, y, z"),
        ("run add x.npy cube.npy", "broadcast"),
        ("run exp x.npy --axis 0", "--axis; it takes only its inputs"),
        ("run sqrt complex.npy", "complex64"),
        ("run astype x.npy", "needs --result-dtype"),
        ("run astype complex.npy --dtype float32 -o out.npy", "complex64"),
        ("judge mode x.npy", "--got"),
        ("judge mode x.npy --got none", "neither"),
        ("judge mode x.npy --got x.npy", "shape"),
        ("judge mode x.npy --got x.npy --rules lax", "lax"),
        ("judge mode x.npy --got stray.npz", "values, extra"),
        ("judge max x.npy --got x.npy --index last", "--index"),
        ("selftest --device opencl:99", "opencl:99"),
        ("selftest --minutes nan", "--minutes"),
        ("selftest --minutes -1", "--minutes"),
        ("selftest --seed -1", "--seed"),
    ],
)
def test_bad_usage_gets_one_line_that_names_it(command, line, named):
    np.save("complex.npy", TIED * 1j)
    np.savez("stray.npz", values=TIED[:, 0], extra=TIED)
    files = sorted(os.listdir())
    status, out, err = command(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert named in err
    assert sorted(os.listdir()) == files


def test_devices(command):
    names = [device.name for device in sb.devices()]
    assert [line.split()[0] for line in command("devices")[1].splitlines()] == names
    assert [device["name"] for device in report_of(command, "devices")["devices"]] == names


def test_demo_answers_its_cases_on_every_device(command):
    calls = report_of(command, "demo")["calls"]
    for call in calls:
        assert list(call["digests"]) == [device.name for device in sb.devices()][1:]
        assert len(set(call["digests"].values())) == 1
    row, batch, infinite, finite, ends, orders = calls[:6]
    assert row["results"] == {"values": "[[[-0.708]]]", "indices": "[[[33]]]"}
    assert [each["verdict"] for each in row["reports"].values()] == ["identical", "valid", "wrong"]
    assert "float16[3,2,100,100]" in batch["call"]
    assert infinite["results"] == finite["results"] == {"indices": "[0, 0]"}
    assert ends["results"] == {"first": "[2, 3]", "last": "[5, 6]"}
    assert orders["results"] == {"values": "[100.00002, 100.00002, 100.00002]"}
    judged = [
        (call["case"], report["verdict"], report["causes"])
        for call in calls[5:]
        for report in call["reports"].values()
    ]
    assert judged == [(4, "rounding", [])] * 2 + [(5, "wrong", ["dtype_reinterpreted"])] * 4
    text = command("demo --details")[1]
    assert text.count("The digests are equal.") == len(calls)
    assert "[10, 10]: wrong, index_out_of_range" in text
    assert text.count("float64 was read as complex64") == 4


def test_demo_fits_one_screen_and_shows_each_case(command):
    status, out, _ = command("demo")
    lines = out.splitlines()
    assert status == 0
    assert len(lines) < 24
    assert max(map(len, lines)) < 80
    assert all(device.name in out for device in sb.devices())
    assert re.findall(r"(?m)^   [^:]*: (\w+)", out) == [
        "valid",
        "wrong",
        "identical",
        "rounding",
        "wrong",
    ]
    assert "samebits gives indices [0, 0]" in out


def test_demo_computes_in_place_and_shows_the_refusal(command):
    *computed, mismatch = [one for one in report_of(command, "demo")["calls"] if one["case"] == 5]
    expected = {
        "add": [[3, 6], [9, 12]],
        "subtract": [[-1, -2], [-3, -4]],
        "multiply": [[2, 8], [18, 32]],
        "divide": [[0.5, 0.5], [0.5, 0.5]],
    }
    assert [(one["call"], ast.literal_eval(one["results"]["values"])) for one in computed] == [
        (f"{name}({dtype}[2,2], {dtype}[2,2], out=the first)", values)
        for name, values in expected.items()
        for dtype in ("float64", "complex64")
    ]
    assert mismatch["refusal"].startswith("add: out is complex64 but float64 + float64 is float64")
    assert ast.literal_eval(mismatch["results"]["values"]) == [[1, 2], [3, 4]]
    assert mismatch["refusal"] in command("demo --details")[1]


def test_demo_fails_if_the_million_point_fft_changes_between_runs(command, monkeypatch):
    fft, devices = sb.fft.fft, []

    def drifting(x, device):
        devices.append(device.name)
        return fft(x) + (devices.count("cpu:portable") == 3 and device.name == "cpu:portable")

    monkeypatch.setattr(sb.fft, "fft", drifting)
    status, out, _ = command("demo")
    assert (status, out.count("DISAGREE")) == (1, 1)
    assert "fft(complex64[1000000])" in out
    assert "changed from run to run" in out


@pytest.mark.parametrize("fault", ["accepted", "changed"])
def test_demo_fails_if_a_mismatched_out_is_written(command, monkeypatch, fault):
    add = sb.add

    def faulty(x, y, out, device):
        add(x, y, out=out.view(x.dtype), device=device)
        return out if fault == "accepted" else add(x[:0], y[:0], out=out[:0])

    monkeypatch.setattr(sb, "add", faulty)
    status, out, _ = command("demo")
    assert (status, out.count("DISAGREE")) == (1, 1)
    assert fault in out


@pytest.mark.parametrize("fault", ["other tie", "refusal"])
def test_demo_fails_if_one_device_does(command, monkeypatch, fault):
    argmax = sb.argmax

    def faulty(x, axis, device):
        if device.name != "cpu:portable":
            return argmax(x, axis, device=device)
        if fault == "refusal":
            raise sb.DeviceError("it flushes subnormals")
        return argmax(x, axis, ties="last")

    monkeypatch.setattr(sb, "argmax", faulty)
    status, out, _ = command("demo")
    assert status == 1
    assert out.count("DISAGREE") == 2


def test_version():
    assert subprocess.check_output([*COMMAND, "--version"], text=True).split() == [
        "samebits",
        sb.__version__,
    ]


def test_the_demo_needs_no_package_but_numpy():
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['jinja2', 'ml_dtypes', 'torch', 'scipy']));"
        "from samebits.cli import main; sys.exit(main())"
    )
    subprocess.run([sys.executable, "-c", program, "demo"], check=True, capture_output=True)


@pytest.mark.parametrize("word", ["demo", "devices"])
def test_a_closed_pipe_is_quiet(word):
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([*COMMAND, word], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


def test_ctrl_c_is_quiet():
    # A shell starts background jobs with this signal ignored, and children inherit that.
    interruptible = ["env", "--default-signal=INT", *COMMAND]
    with subprocess.Popen(
        [*interruptible, "selftest", "--device", "cpu", "--minutes", "0.5"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, err = process.communicate()
    assert (process.returncode, err) == (130, b"")
