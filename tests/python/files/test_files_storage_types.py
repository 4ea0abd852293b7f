"""The float8 and float4 types in each container, and through the command."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import safetensors.torch
import torch

import oracle
import samebits as sb
from oracle import assert_same_bits
from samebits.cli import main
from storage import to_torch
from storage_inputs import E2M1, E4M3, E5M2, E8M0, each_float8, each_type, every_code

X = np.float32([[0.3, 1.7, 2.5, 5], [0.6, 1.1, 3.3, 4.2]])
TORCH_WRITERS = {"x.safetensors": safetensors.torch.save_file, "x.pt": torch.save}


@pytest.fixture(autouse=True)
def command(tmp_path, monkeypatch, capsys):
    """Runs a line in an empty folder, and gives its status, output and error text."""
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), *capsys.readouterr())


@each_float8
@pytest.mark.parametrize("file", TORCH_WRITERS)
def test_float8_from_pytorch(file, dtype):
    codes = every_code(dtype).reshape(4, -1)
    TORCH_WRITERS[file]({"w": to_torch(codes)}, file)
    assert_same_bits(sb.load(f"{file}:w"), codes)


@pytest.mark.parametrize("file", TORCH_WRITERS)
def test_packed_float4_is_unpacked(file):
    pairs = torch.tensor([[0x21, 0x43], [0xF8, 0x07]], dtype=torch.uint8)
    TORCH_WRITERS[file]({"w": pairs.view(torch.float4_e2m1fn_x2)}, file)
    assert_same_bits(sb.load(f"{file}:w"), np.uint8([[1, 2, 3, 4], [8, 15, 7, 0]]).view(E2M1))


def test_half_a_byte_of_safetensors_is_damage():
    header = json.dumps({"w": {"dtype": "F4", "shape": [3], "data_offsets": [0, 1]}}).encode()
    Path("x.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + b"\0")
    with pytest.raises(ValueError, match="odd number"):
        sb.load("x.safetensors")


@each_type
def test_onnx(dtype):
    codes = np.resize(every_code(dtype), (3, 333))
    Path("x.pb").write_bytes(onnx.numpy_helper.from_array(codes).SerializeToString())
    assert_same_bits(sb.load("x.pb"), codes)


@each_type
def test_numpy_and_raw_files_need_the_type_unless_they_tell_it(dtype):
    codes = np.asfortranarray(every_code(dtype).reshape(4, -1))
    np.save("x.npy", codes)
    np.savez_compressed("x.npz", codes)
    codes.tofile("x.bin")
    for file in ("x.npy", "x.npz", "x.bin"):
        assert_same_bits(sb.load(file, dtype=dtype.name, shape=codes.shape), codes)
        if dtype == E5M2 and file != "x.bin":
            assert_same_bits(sb.load(file), codes)
        else:
            with pytest.raises(ValueError, match="pass --dtype"):
                sb.load(file)


def test_nameless_bytes_are_not_another_type():
    np.save("x.npy", X.astype(E4M3))
    for dtype in ("uint8", "bfloat16"):
        with pytest.raises(ValueError, match="single bytes with no type"):
            sb.load("x.npy", dtype=dtype)
    with pytest.raises(ValueError, match="does not fit float4_e2m1fn"):
        sb.load("x.npy", dtype=E2M1)


def test_packed_raw_float4_is_refused():
    Path("x.bin").write_bytes(b"\x21\x43")
    with pytest.raises(ValueError, match="not be packed"):
        sb.load("x.bin", dtype=E2M1)


@each_type
def test_text_gives_back_every_value(dtype):
    codes = sb.astype(sb.astype(every_code(dtype), "float64"), dtype)
    Path("x.txt").write_text(repr(codes))
    assert_same_bits(np.asarray(sb.load("x.txt")), codes)


@pytest.mark.parametrize(
    ("word", "dtype"),
    [
        ("465", E4M3),
        ("inf", E4M3),
        ("70000", E5M2),
        ("0", E8M0),
        ("-1", E8M0),
        ("7", E2M1),
        ("nan", E2M1),
        ("-inf", E2M1),
    ],
    ids=str,
)
def test_text_that_a_type_cannot_hold_is_refused(word, dtype):
    Path("x.txt").write_text(f"[1, {word}]")
    with pytest.raises(ValueError, match=f"'{word}' does not fit {dtype}"):
        sb.load("x.txt", dtype=dtype)


@each_type
def test_run_writes_what_judge_and_diff_read(dtype, command):
    np.save("x.npy", X)
    want = oracle.astype(X, dtype)
    status, out, _ = command(f"run astype x.npy --dtype {dtype} -o ours.npy")
    assert (status, oracle.digest(want) in out) == (0, True)
    assert_same_bits(sb.load("ours.npy"), want)
    assert command("run astype ours.npy --dtype float64 -o back.npy")[0] == 0
    assert_same_bits(sb.load("back.npy"), oracle.astype(want, np.float64))
    assert command("judge astype ours.npy --dtype float64 --got back.npy")[0] == 0

    for status in (0, 1):
        want.view(np.uint8)[0, 1] += status
        np.save("theirs.npy", want)
        want.tofile("theirs.bin")
        Path("theirs.txt").write_text(str(want))
        for file in ("theirs.npy", "theirs.bin", "theirs.txt"):
            assert command(f"judge astype x.npy --dtype {dtype} --got {file}")[0] == status
            found = json.loads(command(f"diff ours.npy {file} --json")[1])
            assert (found["differing"], found["max_ulp"]) == (status, status)
    assert command(f"judge astype x.npy --dtype {dtype} --got theirs.bin --html a.html")[0] == 1
    assert command(f"diff ours.npy theirs.bin --dtype {dtype} --html b.html")[0] == 1


def test_digits_that_pytorch_does_not_print_raise_no_alarm(command):
    x = torch.tensor([1.5e-5, 0.3, 0.011, 1.7])
    torch.save(x, "x.pt")
    torch.set_printoptions(sci_mode=False)
    try:
        Path("y.txt").write_text(str(x.to(torch.float8_e5m2)))
    finally:
        torch.set_printoptions(profile="default", sci_mode=None)
    assert sb.load("y.txt").view(np.uint8)[0] == 0
    assert command("judge astype x.pt --dtype float8_e5m2 --got y.txt")[0] == 0
    torch.save(x.to(torch.float8_e5m2).float(), "wide.pt")
    assert command("judge astype y.txt --dtype float32 --got wide.pt")[0] == 0


def test_the_command_asks_for_astype(command):
    torch.save(to_torch(X.astype(E4M3)), "x.pt")
    status, _, err = command("run sum x.pt")
    assert (status, "with astype" in err) == (2, True)


def test_checkpoints_are_compared_and_digested_tensor_by_tensor(command):
    codes = X.astype(E4M3)
    state = {"w": to_torch(codes), "q": sb.astype(torch.from_numpy(X), "float4_e2m1fn")}
    torch.save(state, "a.pt")
    safetensors.torch.save_file(state, "a.safetensors")
    assert command("diff a.pt a.safetensors")[0] == 0
    assert sb.digest(state) == sb.digest({"w": codes, "q": X.astype(E2M1)})
    codes.view(np.uint8)[1, 2] += 1
    torch.save(state, "b.pt")
    status, out, _ = command("diff a.safetensors b.pt")
    assert (status, "w" in out.split()) == (1, True)
