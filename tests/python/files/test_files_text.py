"""Text, CSV and JSON as people save, paste and type them."""

import os
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import samebits as sb
from oracle import assert_same_bits

X = np.array([[1.5, -2.25, 3], [0.125, 5, -6]])
PRINTED = str(X)
TWO_LABELS = pd.DataFrame(X, [[0, 1], [5, 6]], list("abc"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, content, **description):
    data = content.encode() if isinstance(content, str) else content
    Path(name.partition(":")[0]).write_bytes(data)
    return np.asarray(sb.load(name, **description))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.TXT", "\ufeff" + PRINTED.replace("\n", "\r\n") + "\r\n\r\n"),
        ("x.log", PRINTED.replace("-", "\N{MINUS SIGN}").replace(" ", "\N{NO-BREAK SPACE}")),
        ("x.md", f"```python\n>>> print(x[0:2],\n...   end='')\n{PRINTED}\n>>>\n```\n"),
        ("x.txt", f"In [3]: x\nOut[3]: \n{X!r}"),
        ("x.txt", f"`{X.tolist()}`"),
        ("x.txt", f"On the GPU\nresult = {X!r}"),
        ("x.txt", "x = [\n [1.5, -2.25, 3,],\n [.125, +5, -6E0],\n];"),
        ("x", "# made by hand\n1.5 -2.25 3\n\n0.125   5 -6 \n"),
        ("x.txt", "1.5, -2.25, 3,\n0.125, 5, -6,\n"),
        ("x.txt", "1,5\t-2,25\t3\n0,125\t5\t-6"),
        ("x.CSV", '\ufeffa,b,c\r\n"1.5","-2.25","3"\r\n0.125,5,-6\r\n,,\r\n'),
        ("x.csv", "sep=;\nRun, final\n;;\na;b;c;\n1,5;-2,25;3;\n0,125;5;-6;\n"),
        ("x.csv", "index,a [m],é,c\n1,1.5,-2.25,3\n2,0.125,5,-6".encode("cp1252")),
        ("x.csv", '"","V1","V2","V3"\n"one",1.5,-2.25,3\n"two",0.125,5,-6'),
        ("x.csv", "Results,,\n,,\n1.5,-2.25,3\n0.125,5,-6"),
        ("x.tsv", "1.5\t-2.25\t3\r0.125\t5\t-6\r"),
        ("x.JSON", "\ufeff[[1.5, -2.25, 3],\r\n [0.125, 5, -6]]\r\n"),
        ("x.json", f"```json\n{X.tolist()}\n```"),
        ("x.txt", PRINTED.replace("\n", "\r\n").encode("utf-16")),
        ("x.txt", "a\tb\tc\r\n1.5\t-2.25\t3\r\n0.125\t5\t-6\r\n".encode("utf-16")),
        ("x.json", ("\ufeff" + str(X.tolist())).encode("utf-16-be")),
        ("x.csv", "Samples: 2\na,b,c\n1.5,-2.25,3\n\n0.125,5,-6\n\n"),
        ("x.md", "| a | b | c |\n|---|---|---|\n| 1.5 | -2.25 | 3 |\n| 0.125 | 5 | -6 |"),
        ("x.txt", "\t1.5 -2.25 3\n0.125 5 -6\t"),
        ("x.txt", "1,5 -2,25 3\n0,125 5 -6"),
        ("x.txt", str(pd.DataFrame(X))),
        ("x.txt", str(pd.DataFrame(X).rename_axis("step"))),
        ("x.txt", str(pd.DataFrame(X, [7, 9], list("abc")).rename_axis("step"))),
        ("x.txt", str(pd.DataFrame(X, ["p", "q"], list("abc")))),
        ("x.txt", str(pd.DataFrame(X, columns=list("abc"))).lstrip()),
        ("x.txt", f"torch.Size([2, 3])\n{X!r} torch.float64"),
        ("x.txt", f"TensorShape([2, 3])\n{X}"),
        ("x.txt", f"{X.shape}\n{X}"),
        ("x.txt", "shape: 2 3\n1.5 -2.25 3\n0.125 5 -6"),
        ("x.txt", "x = 1.5 -2.25 3\n    0.125 5 -6"),
        ("x.txt", "row: 1.5, -2.25, 3\nrow: 0.125, 5, -6"),
        ("x.txt", "".join(f"c[{i}][{j}] = {x}\n" for (i, j), x in np.ndenumerate(X))),
        ("x.txt", "double x[2][3] = {{1.5f, -2.25f, 3.f}, {1.25e-1f, 5, -6}};"),
        ("x.txt", "\n".join(" ".join(map(float.hex, row)) for row in X.tolist())),
        ("x.txt", "1.5D0 -2.25D+00 3.0f0\n0.125 5 -6"),
        ("x.txt", "[1.5, -2.25, 3;\n 0.125, 5, -6]"),
        ("x.txt", " 1.5000 -2.2500  3.0000\n 0.1250  5.0000 -6.0000\n[ CPUDoubleType{2,3} ]"),
        ("x.txt", "EXEC @main\nresult[0]: hal.buffer_view\n2x3xf64=[1.5 -2.25 3][0.125 5 -6]"),
        ("x.txt", f"tf.Tensor(\n{X}, shape=(2, 3), dtype=float64)"),
        ("x.txt", f"Tensor(shape=[2, 3], dtype=float64, place=Place(cpu),\n {X.tolist()})"),
        ("x.txt:y", "# name: x\n1 2 3\n# name: y\n# rows: 2\n1.5 -2.25 3\n0.125 5 -6"),
        ("x.txt:GPU", "CPU:\n1 2 3\nGPU:\n1.5 -2.25 3\n0.125 5 -6"),
        ("x.log", f"\x1b[32m{PRINTED}\x1b[0m"),
        ("x.json", '{"name": "run", "data": [[1.5, -2.25, 3], ["0.125", 5, -6]]}'),
        ("x.json:a.1.b", '{"a": [{"b": 1}, {"b": [[1.5, -2.25, 3], [0.125, 5, -6]]}]}'),
    ],
)
def test_every_spelling_gives_the_same_array(name, content):
    assert_same_bits(read(name, content), X)


@pytest.mark.parametrize(
    "options",
    [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}, {"index": False, "header": False}],
    ids=str,
)
@pytest.mark.parametrize("columns", [None, list("abc")], ids=["numbered", "named"])
def test_reads_what_pandas_wrote(columns, options):
    pd.DataFrame(X, columns=columns).to_csv("x.csv", **options)
    assert_same_bits(np.asarray(sb.load("x.csv")), X)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"index": False}, "numbers of the columns"), ({"header": False}, "numbers of the rows")],
)
def test_the_bare_numbering_of_pandas_is_not_taken_for_data(options, cause):
    pd.DataFrame(X).to_csv("x.csv", **options)
    with pytest.raises(ValueError, match=f"ambiguous: .*{cause}"):
        sb.load("x.csv")


@pytest.mark.parametrize(
    ("name", "content", "description", "expected"),
    [
        ("x.txt", "7\n", {}, np.array(7)),
        ("x.csv", "0\n5\n7", {}, np.array([0, 5, 7])),
        ("x.csv", "0,1,2\n7,2,9", {"shape": 3}, np.array([7, 2, 9])),
        ("x.csv", "0,1,2\n7,2,9", {"shape": (2, 3)}, np.array([[0, 1, 2], [7, 2, 9]])),
        ("x.csv", "0,5\n1,25\n-3,5", {}, np.array([[0, 5], [1, 25], [-3, 5]])),
        ("x.tsv", "0,5\n1,25\n-3,5", {}, np.array([0.5, 1.25, -3.5])),
        ("x.csv", "0,5\n1,25", {"dtype": "float32", "shape": 2}, np.float32([0.5, 1.25])),
        ("x.csv", "Results\n\n1,2\n3,4", {}, np.array([[1, 2], [3, 4]])),
        ("x.csv", "sep=,\n1,2\n3,4", {}, np.array([[1, 2], [3, 4]])),
        ("x.csv", "1,2\n,\n3,4", {}, np.array([[1, 2], [3, 4]])),
        ("x.csv", "a,b\n1.5,2\n,\n3,4", {"shape": (2, 2)}, np.array([[1.5, 2], [3, 4]])),
        ("x.txt", "nan(ind)\n1.5", {}, np.array([np.nan, 1.5])),
        ("x.txt", "NaN32\n1.5", {}, np.array([np.nan, 1.5])),
        ("x.txt", "-nan(ind) 1.#INF", {}, np.array([-np.nan, np.inf])),
        ("x.txt", "v=0.5\n1.25", {}, np.array([0.5, 1.25])),
        ("x.csv", "v=0.5\n1.25", {}, np.array([0.5, 1.25])),
        ("x.txt", "step 1: loss=0.5\nstep 2: loss=1.25", {}, np.array([0.5, 1.25])),
        ("x.txt", "[1] 0.5 1.25\n[3] 2", {}, np.array([0.5, 1.25, 2])),
        ("x.txt:b", "a[0] = 1, b[0] = 0.5\na[1] = 2, b[1] = 1.25", {}, np.array([0.5, 1.25])),
        ("x.txt", str(pd.Series(np.float32([0.5, 1.25]))), {}, np.float32([0.5, 1.25])),
        (
            "x.txt",
            "ttnn.Tensor([ 0.5000,  1.2500], shape=Shape([2]), dtype=DataType::FLOAT32, "
            "layout=Layout::TILE)",
            {},
            np.float32([0.5, 1.25]),
        ),
        ("x.txt", "result 0.5 1.25", {}, np.array([0.5, 1.25])),
        ("x.txt", "sizes = [3, 4]\n", {}, np.array([3, 4])),
        ("x.txt", "size = 3\n", {}, np.array(3)),
        ("x.txt", "shape = [2]\nx = [3, 4]", {}, np.array([3, 4])),
        ("x.txt", "Samples: 2\na b\n1 2", {}, np.array([1, 2])),
        ("x.txt:mean loss", "mean loss\n1\n2", {}, np.array([1, 2])),
        ("x.txt:error", "[1, 2]\nerror 0.5", {}, np.array(0.5)),
        ("x.txt:error", "[1, 2], error = 0.5", {}, np.array(0.5)),
        ("x.txt", "sum: 7.5\n", {}, np.array(7.5)),
        ("x.csv", "value\n1\n2\n", {}, np.array([1, 2])),
        ("x.csv:b", "a,b\n1.5,3\n2.5,4\n", {}, np.array([3, 4])),
        ("x.csv", "TRUE,FALSE", {}, np.array([True, False])),
        ("x.txt", "0 1", {"dtype": bool}, np.array([False, True])),
        ("x.txt", "1 2 3 4", {"dtype": "int8", "shape": (2, 1, 2)}, np.int8([[[1, 2]], [[3, 4]]])),
        ("x.txt", "tensor([1, 2])", {"dtype": "float16"}, np.float16([1, 2])),
        ("x.txt", "[(1+2j), -3j, 4]", {}, np.array([1 + 2j, complex(0, -3), 4])),
        ("x.json", "[NaN, -Infinity, -0.0]", {}, np.array([np.nan, -np.inf, -0.0])),
        ("x.json", "[[true], [false]]", {}, np.array([[True], [False]])),
        ("x.json", "[9007199254740993]", {}, np.array([2**53 + 1])),
        ("x.json", "[[], []]", {}, np.zeros((2, 0))),
    ],
)
def test_types_and_shapes(name, content, description, expected):
    assert_same_bits(read(name, content, **description), expected)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.txt", " \n```\n", "no numbers"),
        (
            "x.txt",
            "[[1 2]\n [3]]",
            "line 1: ragged: row 2 has length 1, but the first has length 2",
        ),
        ("x.txt", "[1, [2]]", "ragged"),
        ("x.txt", "\n[[1 2]\n [3 4]", "truncated: the bracket on line 2"),
        ("x.txt", "1 2 3]", "not a number"),
        ("x.txt", "[1,5 2,5]", "ambiguous"),
        ("x.txt", "[1, '2']", "is not a number"),
        ("x.txt", "[1,,2]", "ambiguous"),
        ("x.txt", "[[1 2] [3 1_0]]", r"element \[1, 1\]: '1_0' is not a number"),
        ("x.txt", "[1 2]\n[3 4]", r"several arrays \(0, 1\)"),
        ("x.txt", "1 2 \N{HORIZONTAL ELLIPSIS} 9", "elided"),
        ("x.txt", "1 2\n...\n8 9", "elided"),
        ("x.txt", "array([1, 2], shape=(3,))", "states the shape"),
        ("x.txt", "array([1], dtype=object)", "'object' is not supported"),
        ("x.txt", "array([300], dtype=uint8)", "'300' does not fit uint8"),
        ("x.txt", "array([1.5], dtype=int32)", "'1.5' does not fit int32"),
        ("x.txt", "array([7e4], dtype=float16)", "does not fit float16"),
        ("x.txt", "array([1j], dtype=float32)", "does not fit float32"),
        ("x.txt", "[-1 9223372036854775808]", "does not fit uint64"),
        ("x.txt", "1e999", "does not fit float64"),
        ("x.txt", "print([1])", "no kind of array"),
        ("x.txt", "[" * 33 + "]" * 33, "nested more than 32"),
        ("x.txt", "(" * 999 + "1", "nested more than 32"),
        ("x.txt", "9" * 100_000, "not a number"),
        ("x.csv", "1,2\n3\n", "ragged or truncated: line 2 has 1"),
        ("x.csv", "1,,2\n", "line 1, column 2: the cell is empty"),
        ("x.csv", "1.5,2\n,\n3,4", "line 2 may be a gap or a row of NaNs"),
        ("x.csv", "0,1,2\n7,2,9", "line 1 may be data or the numbers of the columns"),
        ("x.csv", "1,5;2,5\n#NV;3,5\n4,5;5,5", "line 2, column 1: '#NV'"),
        ("x.csv", "#WERT!\n1.5", "line 1, column 1: '#WERT!'"),
        ("x.csv", "a,b\n1,2\nTotal,3", "line 3, column 1: 'Total'"),
        ("x.csv", "a,b\n1,2\n\nTotal,3", "line 4, column 1: 'Total'"),
        ("x.txt", "1.5\n2.5\nERROR", "line 3, column 1: 'ERROR'"),
        ("x.txt", "1\n2\n\nKilled", "line 4, column 1: 'Killed'"),
        ("x.txt", "CPU\n1 2\n\nGPU\n3 4", "line 4 has 1 value"),
        ("x.txt", "c[0][0] = 1\nc[1][1] = 2", "subscripts of 'c'"),
        ("x.txt", "array([1], shape=(a,))", "the stated shape is not a tuple of sizes"),
        ("x.txt", "$5\n1.5", "line 1"),
        ("x.txt", "got 0.5 here\n1.25", "line 1"),
        ("x.txt", "loss 0.5 acc: 0.9", "line 1"),
        ("x.txt", "n = 3\n1.5\n2.5", r"several arrays \(n, 1\)"),
        ("x.txt", "[1] NA", "line 1"),
        ("x.txt", "[1.5] NA", "line 1: 'NA' may be data"),
        ("x.txt", "[3] CUDA error", "line 1"),
        ("x.txt", "RuntimeError: shape [2, 3] is invalid", "no numbers, only line 1"),
        ("x.txt", "torch.Size([2, 3])", "no numbers, only line 1"),
        ("x.txt", "out[0] = 1.25\nout[2] = 2.5", "subscripts of 'out'"),
        ("x.txt", "tensor([[1.5, 2.5],\n [3.9219,  1...75,  2.1406]])", "elided"),
        ("x.txt", "1 2\n[ CPUFloatType{2,2} ]", r"states the shape \[2, 2\]"),
        ("x.txt", "5.12573e+06\n[ CPUIntType{1} ]", "integers were rounded"),
        ("x.txt", "2x2xf32=[1 2]", r"states the shape \[2, 2\]"),
        ("x.json", '{"shape":[2,3],"data":"AAAA"}', "the data may be in 'data'"),
        ("x.json", '["n/a", 1.5]', "the data may be in '0'"),
        ("x.json", '["1,5", "2,5"]', "a string is not a number"),
        ("x.csv", "abc;2,5\n3,25;4", "line 1, column 1: 'abc'"),
        ("x.csv", ",x\n0,\n.5\n1,2.5", "line 3 has 1 value"),
        ("x.txt", "[1.5, 2.5] 3.5]", "unexpected"),
        ("x.json", '{"step":7,"values":"1 2 3"}', "the data may be in 'values'"),
        ("x.json", '[1,{"a":' * 50_000, "nested more than 32"),
        ("x.csv", "#N/A,2\n3,4", "line 1, column 1: '#N/A'"),
        ("x.csv", "NA\n1\n", "line 1, column 1: 'NA'"),
        ("x.csv", "1.2.3\n1\n", "line 1, column 1"),
        ("x.csv", "1,234;5,678\n", "decimals or thousands"),
        ("x.csv", "1,5;2.5\n", "decimals or thousands"),
        ("x.csv", "1,05\n2,50\n", "decimal comma"),
        ("x.csv", "value\n1,5\n2,5\n", "2 values, but the headings are for 1"),
        ("x.csv", "a,b\n,\n1.5,2\n", "line 2"),
        ("x.csv", "1,5;1.234,5\n", "decimals or thousands"),
        ("x.json", "[[1, 2], [3", "truncated"),
        ("x.json", "[1, 2],", "not JSON.*line 1"),
        *(
            ("x.json", text, "not JSON: .*comma")
            for text in ("[1 2]", "[[1,2][3,4]]", "[1,2,]", "[[1],]", "[1,2;3 4]", "[1, # 2\n3]")
        ),
        ("x.json", "[1;2]", "'1;2' is not a number"),
        ("x.json", "[1.5f]", r"element \[0\]: '1.5f'"),
        ("x.json", '{"": [1], "b": [2]}', "one of its keys is empty"),
        ("x.txt", "[np.float32(1.5), 0.1]", r"several arrays \(0, 1\)"),
        *(
            ("x.txt", text, "line 1: the array is part of an expression")
            for text in ("-tensor([1.5])", "array([1, 2]) * 1e-3", "array([[1, 2]]).T", "[1, 2][0]")
        ),
        ("x.csv", "a,b\n1 2,3", "line 2, column 1: '1 2' is not a number"),
        ("x.txt", "1\N{NO-BREAK SPACE}234,5", "'1 234' is not a number"),
        ("x.csv", TWO_LABELS.to_csv(), "two columns that have no heading"),
        ("x.txt", str(TWO_LABELS), "two columns that have no heading"),
        ("x.json", "[1, null]", "'null' is not a number"),
        ("x.json", "[[1], 2]", "ragged"),
        ("x.json", '{"a": [1], "a": [2]}', "two items have the key 'a'"),
        ("x.json", "[" * 100_000, "nested more than 32"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_bad_text_is_named_with_the_cause(name, content, cause):
    with pytest.raises(ValueError, match=f"^{name}: .*{cause}"):
        read(name, content)


@pytest.mark.parametrize(
    "prefix",
    [
        "E   ",
        "> ",
        "[rank0]: ",
        "(Worker pid=7) ",
        "2026-02-13T15:56:24.8385696Z ",
        "[12:00:01] E       ",
        "(Engine rank=1 pid=22) INFO 01-02 10:00:00 [model.py:12] ",
    ],
)
@pytest.mark.parametrize("text", [repr(X), "1.5 -2.25 3\n0.125 5 -6"])
def test_each_line_may_have_a_prefix(prefix, text):
    assert_same_bits(read("x.log", prefix + text.replace("\n", f"\n{prefix}")), X)


@pytest.mark.parametrize("options", [{}, {"index": False}, {"sep": "\t"}, {"quoting": 1}], ids=str)
@pytest.mark.parametrize("columns", ["a", "abc"])
def test_an_empty_cell_under_a_heading_is_nan(columns, options):
    x = np.array([[np.nan, 1.5, 2], [0.5, np.nan, 4], [np.nan, 3, np.nan]])[:, : len(columns)]
    pd.DataFrame(x, columns=list(columns)).to_csv("x.csv", **options)
    assert_same_bits(np.asarray(sb.load("x.csv")), x.squeeze())


def test_decimal_commas_are_not_taken_for_two_columns_of_floats():
    with pytest.raises(ValueError, match="'0,5' may be two numbers, or one with a decimal comma"):
        read("x.csv", "0,5\n1,25\n-3,5", dtype="float32")


@pytest.mark.parametrize(
    ("name", "start", "unit", "end"),
    [
        ("x.txt", "", "1\n", ""),
        ("x.txt", "", "1 ", ""),
        ("x.csv", "a,b\n", "1,.5\n", ""),
        ("x.txt", "x = [", "1,", "]"),
        ("x.txt", "\N{ROCKET} x = [", "1,", "]"),
        ("x.json", '{"a": [', "[1.5,1],", "[1,1]]}"),
    ],
)
def test_text_needs_at_most_ten_times_its_size(name, start, unit, end):
    size = Path(name).write_text(start + unit * ((8 << 20) // len(unit)) + end, "utf-8")
    tracemalloc.start()
    try:
        assert sb.load(name).size > size // 5
        assert tracemalloc.get_traced_memory()[1] < 10 * size
    finally:
        tracemalloc.stop()


def test_empty_cells_make_no_more_elements_than_numbers_could():
    headings = ",".join(["a"] * 10_000) + "\n"
    with pytest.raises(ValueError, match="more than 33,554,432 cells"):
        read("x.csv", headings + ("1" + "," * 9_999 + "\n") * 3_400)
    os.remove("x.csv")


def test_an_error_far_into_a_table_names_its_line():
    with pytest.raises(ValueError, match="line 200003, column 2: '#NV'"):
        read("x.csv", "a;b\n\n" + "1;2\n" * 200_000 + "3;#NV\n5;6")


def test_a_table_is_not_reshaped_across_its_rows():
    with pytest.raises(ValueError, match=r"shape \[2, 3\] does not make \[3, 2\]"):
        read("x.csv", "1,2,3\n4,5,6", shape=(3, 2))


def test_text_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="more than 64 MiB"):
        read("x.txt", b"1 " * (32 << 20) + b"1")
    os.remove("x.txt")


def test_text_may_come_through_a_pipe():
    reader, writer = os.pipe()
    os.write(writer, PRINTED.encode())
    os.close(writer)
    assert_same_bits(np.asarray(sb.load(f"/dev/fd/{reader}")), X)
    os.close(reader)
