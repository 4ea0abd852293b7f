"""How `run`, `judge` and `diff` read files that carry no type or shape, and deliver reports."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from samebits.cli import main

X = np.float16([[1.1, 5.3, 5.3, 1.1, 0], [2.7, 2.7, 7.9, 7.9, 3]])
WIDE = np.random.default_rng(0).standard_normal((4, 50)).astype(np.float32)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a line in a folder with X in several formats; gives status, output and error text."""
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    np.save("wide.npy", WIDE)
    np.savetxt("x.csv", X, delimiter=",")
    X.tofile("x.bin")
    write("x.txt", X)
    write("named.txt", repr(X))
    return lambda line: (main(line.split()), *capsys.readouterr())


def write(file, printed):
    Path(file).write_text(f"{printed}\n")


def report_of(command, line):
    status, out, err = command(f"{line} --json")
    assert err == ""
    report = json.loads(out)
    assert status == (0 if report["ok"] else 1)
    return report


@pytest.mark.parametrize(
    ("words", "result"),
    [
        ("x.txt --dtype float16", "float16"),
        ("x.csv --dtype float16 --result-dtype float32", "float32"),
        ("x.bin --dtype float16 --shape 2,5", "float16"),
        ("x.bin --dtype float16 --shape -1,5", "float16"),
        ("x.bin --dtype float16 --shape (2,5)", "float16"),
        ("named.txt --dtype float64", "float64"),
        ("x.npy --dtype float64", "float64"),
        ("x.npy --dtype float16 --shape 2x5 --result-dtype float64", "float64"),
    ],
)
def test_dtype_describes_the_file_or_else_the_result(command, words, result):
    assert command(f"run sum {words} --axis 1 -o out.npy")[0] == 0
    oracle.assert_same_bits(np.load("out.npy"), oracle.sum(X, axis=1, dtype=result))


def test_the_description_leaves_an_index_and_typed_files_alone(command):
    write("index.txt", "1 1")
    line = "run index_add x.npy index.txt x.bin --dtype float16 --shape 2,5 -o out.npy"
    assert command(line)[0] == 0
    oracle.assert_same_bits(np.load("out.npy"), oracle.index_add(X, np.array([1, 1]), X))


def test_an_assumed_type_is_mentioned(command):
    write("got.txt", "[1 2]")
    guess = "No type is named in x.txt, so float64 is assumed"
    assert guess in command("run max x.txt")[1]
    assert guess in command("run vecdot x.npy x.txt")[2]
    report = report_of(command, "judge argmax x.txt --axis 1 --got got.txt")
    assert guess in report["notes"][-1]
    assert guess in report["text"]
    assert guess not in command("run max x.txt --dtype float64")[1]


@pytest.mark.parametrize(
    "got",
    [
        "values.txt indices.txt",
        "values.bin indices.bin",
        "none indices.csv",
        "printed.txt",
        "tuple.txt",
        "saved.pt",
        "unnamed.npz",
        "named.json",
        "columns.csv",
    ],
)
@pytest.mark.parametrize(("shift", "verdict"), [(0, "identical"), (4, "wrong")])
def test_outputs_take_our_types_and_containers_are_taken_apart(command, got, shift, verdict):
    best = torch.max(torch.from_numpy(X), 1)
    best.indices.add_(shift)
    values, indices = (tensor.numpy() for tensor in best)
    for name, array in [("values", values), ("indices", indices)]:
        write(f"{name}.txt", array)
        array.tofile(f"{name}.bin")
    np.savetxt("indices.csv", indices)
    write("printed.txt", best)
    write("tuple.txt", (values, indices))
    torch.save(best, "saved.pt")
    np.savez("unnamed.npz", values, indices)
    write("named.json", json.dumps({"indices": indices.tolist(), "values": values.tolist()}))
    write("columns.csv", f"values,indices\n5.3,{indices[0]}\n7.9,{indices[1]}")
    line = f"judge max x.bin --dtype float16 --shape 2,5 --axis 1 --got {got}"
    assert report_of(command, line)["verdict"] == verdict


def test_sort_is_judged_with_its_indices(command):
    torch.save(torch.sort(torch.from_numpy(X), stable=True), "got.pt")
    assert report_of(command, "judge sort x.npy --got got.pt")["verdict"] == "identical"
    write("reversed.txt", np.argsort(X)[:, ::-1])
    assert not report_of(command, "judge sort x.npy --got got.pt:values reversed.txt")["ok"]


def test_a_sort_may_be_declared_stable(command):
    write("order.txt", "[[4 3 0 2 1] [0 1 4 2 3]]")
    line = "judge argsort x.npy --got order.txt"
    assert report_of(command, line)["verdict"] == "valid"
    assert report_of(command, f"{line} --stable")["causes"] == ["tie_rule"]


def test_topk_may_be_declared_unsorted(command):
    write("got.txt", np.sort(WIDE)[:, -3:].tolist())
    line = "judge topk wide.npy --k 3 --got got.txt"
    assert not report_of(command, line)["ok"]
    assert report_of(command, f"{line} --no-sorted")["ok"]


@pytest.mark.parametrize("flag", ["--operands bfloat16", "--accumulate bfloat16"])
def test_a_narrow_precision_may_be_declared(command, flag):
    torch.save(torch.from_numpy(WIDE).bfloat16().float().sum(1), "got.pt")
    line = "judge sum wide.npy --axis 1 --got got.pt"
    assert not report_of(command, line)["ok"]
    assert report_of(command, f"{line} {flag}")["ok"]


def test_printed_outputs_are_judged_at_their_precision(command):
    total = torch.from_numpy(WIDE).sum(1)
    for error, passes in [(0, True), (0.01, False)]:
        write("got.txt", total + error)
        assert report_of(command, "judge sum wide.npy --axis 1 --got got.txt")["ok"] == passes


def test_a_result_that_numpy_prints_as_whole_raises_no_alarm(command):
    np.save("large.npy", [13.0, 14.0])
    write("got.txt", np.tanh([13.0, 14.0]))
    assert Path("got.txt").read_text() == "[1. 1.]\n"
    assert report_of(command, "judge tanh large.npy --got got.txt")["ok"]


@pytest.mark.parametrize(
    "words",
    [
        "x.npy x.txt",
        "x.bin x.npy",
        "x.txt named.txt",
        "x.txt x.csv --dtype float16",
        "x.bin x.bin --dtype float16 --shape 5,2",
    ],
)
def test_diff_finds_none_between_formats(command, words):
    report = report_of(command, f"diff {words}")
    assert (report["ok"], report["differing"], report["size"]) == (True, 0, 10)


def test_diff_reads_text_that_the_others_type_cannot_hold(command):
    np.save("small.npy", np.int8([1, 2]))
    write("large.txt", "[1 300]")
    assert report_of(command, "diff small.npy large.txt")["differing"] == 1


def test_diff_reports_a_difference_between_printouts(command):
    changed = WIDE.copy()
    changed[2, 7] += 0.5
    write("a.txt", WIDE)
    write("b.txt", torch.from_numpy(changed))
    report = report_of(command, "diff a.txt b.txt")
    assert (report["ok"], report["differing"], report["max_abs_at"]) == (False, 1, [2, 7])
    assert command("diff a.txt b.txt")[:2] == (1, report["text"].rstrip() + "\n")


@pytest.mark.parametrize("line", ["judge argmax x.npy --axis 1 --got {}", "diff {} other.txt"])
def test_the_page_names_the_files(command, line):
    write("<got>.txt", "[1 2]")
    write("other.txt", "[1 3]")
    line = line.format("<got>.txt")
    assert command(f"{line} --html page.html") == command(line)
    assert "&lt;got&gt;.txt" in Path("page.html").read_text()


@pytest.mark.parametrize("page", ["absent/page.html", "x.npy", "wide.npy"])
@pytest.mark.parametrize(
    ("got", "verdict", "status"), [("1 2", "identical", 2), ("0 0", "wrong", 1)]
)
def test_a_page_that_cannot_be_written_hides_no_verdict(command, page, got, verdict, status):
    write("got.txt", got)
    ended, out, err = command(f"judge argmax x.npy --axis 1 --got got.txt --html {page}")
    assert (ended, err.count("\n")) == (status, 1)
    assert out.startswith(f"argmax: {verdict}")
    assert err.startswith(f"samebits: {page}: ")
    oracle.assert_same_bits(sb.load("x.npy"), X)
    oracle.assert_same_bits(sb.load("wide.npy"), WIDE)


def contents_of_folder():
    return {file.name: file.read_bytes() for file in Path().iterdir()}


@pytest.mark.parametrize(
    "line",
    [
        "run negative x.npy -o x.npy",
        "run add copy.npy x.npy --json -o ./x.npy",
        "run negative x.npy -o link.npy",
        "run negative link.npy -o x.npy",
        "run negative both.npz:a -o both.npz",
        "judge abs x.npy --got copy.npy --html copy.npy",
        "judge abs x.npy --got copy.npy --json --html link.npy",
        "judge abs both.npz:a --got copy.npy --html both.npz",
        "diff x.npy copy.npy --html copy.npy",
        "diff both.npz:a both.npz:b/../c --json --html both.npz",
    ],
)
def test_a_file_that_was_read_is_never_replaced(command, line):
    np.save("copy.npy", X)
    np.savez("both.npz", **{"a": X, "b/../c": X})
    Path("link.npy").symlink_to("x.npy")
    before = contents_of_folder()
    status, _, err = command(line)
    assert (status, err.count("\n")) == (2, 1)
    assert "is one of the files that were read" in err
    assert contents_of_folder() == before


@pytest.mark.parametrize(
    "line",
    [
        "run negative x.npy -o old.npy",
        "judge abs x.npy --got x.npy --html old.html",
        "diff x.npy x.npy --html old.html",
    ],
)
def test_an_old_file_is_replaced_in_one_step_or_not_at_all(command, monkeypatch, line):
    def fail(*_):
        raise OSError("the disk is full")

    old = line.split()[-1]
    write(old, "old")
    before = contents_of_folder()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fail)
        status, _, err = command(line)
    assert (status, err) == (2, f"samebits: {old}: cannot be written: the disk is full\n")
    assert contents_of_folder() == before
    assert command(line)[0] == 0
    assert Path(old).read_bytes() != before[old]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("run max x.bin", "x.bin: raw bytes have no type; pass --dtype"),
        ("run max x.bin --dtype float16 --shape 3,3", "x.bin: holds 10 elements"),
        ("run max x.bin --dtype float16 --shape big", "big"),
        ("run max x.txt --dtype float24", "float24"),
        ("run max x.txt --dtype int8", "'1.1' does not fit int8"),
        ("run max x.npy --dtype float32", "x.npy: holds float16, not float32"),
        ("run max x.npy --shape 10", "x.npy: has the shape [2, 5]"),
        ("run max x.npy --result-dtype float32", "does not take --result-dtype"),
        ("run astype x.txt --dtype float16", "needs --result-dtype"),
        ("judge argmax x.npy --axis 1 --got x.txt", "x.txt: element [0, 0]: '1.1' does not fit"),
        ("judge max x.npy --axis 1 --got x.bin", "x.bin: holds 10 elements"),
        ("judge argmax x.npy --got x.txt x.txt", "argmax gives indices, but --got has 2"),
        ("diff x.npy", "holds one array, not two"),
        ("diff x.npy absent.txt", "absent.txt"),
        ("diff x.bin x.bin", "--dtype"),
        ("diff x.npy x.npy --dtype float32", "holds float16"),
    ],
)
def test_bad_usage_gets_one_line_that_names_it(command, line, named):
    status, out, err = command(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert named in err


def test_the_command_says_what_it_read_and_skipped(command):
    write("t.csv", "Run A\n\n,a,b\n0,1.5,\n\n1,2.5,4\n,,")
    notes = [
        "Skipped in t.csv: line 1 ('Run A'), line 3 (',a,b'), line 7 (',,').",
        "Read t.csv as float64[2,2], with its digits taken as exact; took 1 empty cell for NaN; "
        "skipped a column of row labels, 1 empty row.",
    ]
    for line in (
        "run abs t.csv",
        "judge abs t.csv --got t.csv",
        "diff t.csv t.csv",
        "digest t.csv",
    ):
        assert "\n".join(notes) in command(line)[1]
        assert json.loads(command(f"{line} --json")[1])["notes"][:2] == notes


@pytest.mark.parametrize(
    ("suffix", "a", "b", "differing"),
    [
        ("json", "[1e-05, 0.5, 0.0]", "[0.04, 0.5, 0.0]", 1),
        ("json", "[0.1234, 0.5678]", "[0.12341, 0.5678]", 1),
        ("txt", "1 2 1e-07", "1.4 2.4 1e-07", 2),
        ("txt", "0.5 0.001 100", "0.54 0.0014 100.3", 3),
        ("txt", "[1.0e-07 1.0e+00]", "[1.04e-07 1.04e+00]", 2),
        ("txt", "[0.5 1.5]", "[0.54 1.5 ]", 1),
        ("txt", "   a\n0  0.50\n1  1.25", "0.504 1.25", 1),
        ("txt", "0.5000 1.2500", "0.50004 1.25", 0),
        ("txt", "1.23457 123.457", "1.2345678 123.45678", 0),
    ],
)
def test_trimmed_zeros_hide_no_difference(command, suffix, a, b, differing):
    write(f"a.{suffix}", a)
    write(f"b.{suffix}", b)
    assert report_of(command, f"diff a.{suffix} b.{suffix}")["differing"] == differing


@pytest.mark.parametrize(
    ("name", "terms", "got", "verdict"),
    [
        ("terms.txt", "1000000 400000", "1e+06", "wrong"),
        ("terms.txt", "1000000.0 400000", "1e+06", "wrong"),
        ("terms.txt", "1000000.0 1", "1e+06", "identical"),
        ("terms.json", [0.5] * 100, "46.0", "wrong"),
        ("terms.txt", [0.5] * 100, "46.0", "wrong"),
        ("terms.txt", [0.125] * 100, "12.47", "wrong"),
    ],
)
def test_trimmed_zeros_excuse_no_result(command, name, terms, got, verdict):
    write(name, terms)
    write("got.txt", got)
    assert report_of(command, f"judge sum {name} --got got.txt")["verdict"] == verdict


def test_a_match_at_printed_precision_is_not_called_the_same_bits(command):
    write("in.txt", "1.0 2.0")
    write("got.txt", "2.7183 7.3891")
    status, out, _ = command("judge exp in.txt --got got.txt --html page.html")
    assert status == 0
    for report in (out, Path("page.html").read_text()):
        assert "at the printed precision" in report
        assert "same bits" not in report


def test_decimals_may_be_stated(command):
    write("in.txt", "1.0 2.0")
    write("got.json", "[2.72, 7.39]")
    line = "judge exp in.txt --got got.json"
    assert [report_of(command, line + x)["ok"] for x in ("", " --decimals 2")] == [False, True]
    assert not report_of(command, f"{line} --decimals 3")["ok"]


def test_the_other_array_tells_headings_from_data(command):
    write("frame.csv", "0,1,2\n7,2,9")
    for rows in ([7, 2, 9], [[0, 1, 2], [7, 2, 9]]):
        np.save("rows.npy", rows)
        assert report_of(command, "diff frame.csv rows.npy")["size"] == np.size(rows)


LARGE = np.random.default_rng(0).standard_normal((40, 2, 30)).astype(np.float32)


@pytest.mark.parametrize("printer", [str, repr, lambda x: repr(torch.from_numpy(x))])
@pytest.mark.parametrize("other", ["large.npy", "wider.txt"])
def test_diff_compares_what_elided_tensors_show(command, printer, other):
    np.save("large.npy", LARGE)
    with np.printoptions(edgeitems=4):
        write("wider.txt", repr(LARGE))
    changed = LARGE.copy()
    changed[20, 0, 0] = changed[-1, 1, -2] = 9
    write("short.txt", printer(changed))
    report = report_of(command, f"diff {other} short.txt")
    assert (report["differing"], report["size"], report["max_abs_at"]) == (1, 72, [5, 1, 4])
    assert "only the 72 that both show" in report["text"]


@pytest.mark.parametrize("other", [LARGE[:5], LARGE[:, :1], LARGE[0], LARGE[:30]])
def test_an_elided_tensor_of_another_shape_does_not_pass(command, other):
    np.save("other.npy", other)
    write("short.txt", "array([[[0, ..., 0], [0, ..., 0]], ...], shape=(40, 2, 30))")
    status, _, err = command("diff other.npy short.txt")
    assert (status, "of another shape" in err) == (2, True)


@pytest.mark.parametrize("shape", [(50,), (9, 2), (9, 1, 3), (3, 4, 2), (40, 50), (20, 20, 20)])
def test_diff_compares_the_lines_that_numpy_testing_shows(command, shape):
    a = np.random.default_rng(0).standard_normal(shape)
    b = a.copy()
    b.flat[1] += 1
    with pytest.raises(AssertionError) as failure:
        np.testing.assert_allclose(a, b)
    write("log.txt", failure.value)
    np.save("a.npy", a)
    assert report_of(command, "diff log.txt:ACTUAL a.npy")["ok"]
    report = report_of(command, "diff log.txt")
    assert (report["differing"], report["max_abs"]) == (1, pytest.approx(1, abs=1e-5))


def test_one_file_may_hold_both_arrays(command):
    with pytest.raises(AssertionError) as failure:
        np.testing.assert_allclose([1, 2.5, 3], [1, 2.75, 3])
    write("log.txt", "".join(f"E       {line}\n" for line in str(failure.value).split("\n")))
    write("columns.csv", "cpu,gpu\n1,1\n2.5,2.75\n3,3")
    write(
        "prints.txt", "cpu: tensor([1.0000, 2.5000, 3.0000])\ngpu: tensor([1.0000, 2.7500, 3.0000])"
    )
    for file in ("log.txt", "columns.csv", "prints.txt"):
        report = report_of(command, f"diff {file}")
        assert (report["differing"], report["size"], report["max_abs"]) == (1, 3, 0.25)


@pytest.mark.parametrize(
    "line",
    ["run abs {0}.txt -o {0}.npy", "diff {0}.txt {0}.txt", "digest {0}.txt", "run abs {0}.absent"],
)
def test_no_control_character_of_a_name_reaches_the_terminal(command, line):
    write("\x1b[2J.txt", "title \x07\x1b]0;x\n1.5 2 3")
    _, out, err = command(line.format("\x1b[2J"))
    assert "\\x1b[2J" in out + err
    assert (out + err).replace("\n", "").isprintable()


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_output_that_cannot_be_written_is_bad_usage(command, redirection):
    line = f"{shlex.quote(sys.executable)} -m samebits diff x.npy x.npy {redirection}"
    package = {"PYTHONPATH": str(Path(sb.__file__).parents[1])}
    ended = subprocess.run(line, shell=True, stderr=subprocess.PIPE, env=os.environ | package)
    assert (ended.returncode, ended.stderr.count(b"\n")) == (2, 1)
