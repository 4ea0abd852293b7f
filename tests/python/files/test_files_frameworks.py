"""Reading what safetensors, PyTorch and ONNX write."""

import json
import os
import sys
import zipfile
from argparse import Namespace
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
import safetensors.torch
import torch

import samebits as sb
from oracle import assert_same_bits

TYPES = [
    "bool",
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
]
X = torch.arange(6.0).reshape(2, 3)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_onnx(tensor, file):
    onnx.save_tensor(onnx.numpy_helper.from_array(as_numpy(tensor), "x"), file)


WRITERS = {
    "x.safetensors": lambda tensor, file: safetensors.torch.save_file(
        {"x": tensor.contiguous()}, file, metadata={"format": "pt"}
    ),
    "x.pt": torch.save,
    "old.PTH": lambda tensor, file: torch.save(tensor, file, _use_new_zipfile_serialization=False),
    "x.pb": write_onnx,
}


def as_numpy(tensor):
    if tensor.dtype is torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


@pytest.mark.parametrize("file", WRITERS)
@pytest.mark.parametrize("dtype", TYPES)
def test_reads_each_type_and_layout(file, dtype):
    tensor = (X * 1.3).to(getattr(torch, dtype))
    for form in (tensor, tensor.T[1:], tensor[1, 2], tensor[:0]):
        WRITERS[file](form, file)
        assert_same_bits(sb.load(file), as_numpy(form))


@pytest.mark.parametrize("file", WRITERS)
def test_no_truncation_passes(file):
    WRITERS[file](X, file)
    content = Path(file).read_bytes()
    for length in range(0, len(content), 1 + len(content) // 100):
        Path(file).write_bytes(content[:length])
        with pytest.raises(ValueError, match=f"^{file}"):
            sb.load(file)


@pytest.mark.parametrize("file", ["x.safetensors", "x.pt"])
def test_an_array_is_the_callers_own(file):
    WRITERS[file](X, file)
    loaded = sb.load(file)
    with open(file, "r+b") as stream:
        stream.seek(stream.read().index(X.numpy().tobytes()))
        stream.write(np.float32(99).tobytes())
    assert_same_bits(loaded, X.numpy())


@pytest.mark.parametrize("name", ["pytorch_model.bin", "x.raw", "x.ckpt", "x.pth.tar"])
@pytest.mark.parametrize("file", ["x.safetensors", "x.pt", "old.PTH"])
def test_a_checkpoint_may_have_any_name(file, name):
    WRITERS[file](X, file)
    os.rename(file, name)
    assert_same_bits(sb.load(name, dtype="float32"), X.numpy())


@pytest.mark.parametrize("file", ["x.pt", "old.PTH"])
def test_a_checkpoint_may_hold_harmless_objects(file):
    state = np.arange(6, dtype=">u4").reshape(2, 3).T
    saved = {"w": X, "v": torch.__version__, "best": np.float32(0.5), "args": Namespace(lr=1)}
    WRITERS[file](saved, file)
    assert_same_bits(sb.load(file), X.numpy())
    assert_same_bits(sb.load(f"{file}:best"), np.array(0.5, np.float32))
    WRITERS[file]({"state": state, "things": np.array([None, 1])}, file)
    assert_same_bits(sb.load(f"{file}:state"), state)
    with pytest.raises(ValueError, match="array of numbers"):
        sb.load(f"{file}:things")


def test_a_type_that_is_not_supported_is_named():
    torch.save(torch.zeros(2).view(torch.complex32), "x.pt")
    with pytest.raises(ValueError, match="the type 'complex32' is not supported"):
        sb.load("x.pt")


def test_keys_reach_into_a_checkpoint():
    layer = torch.nn.Linear(2, 3)
    best = torch.max(X, 1)
    saved = {"model": layer.state_dict(), "epoch": 3, "runs": [(layer.bias, X), {7: best}]}
    torch.save(saved, "x.pt")
    assert_same_bits(sb.load("x.pt:model.weight"), layer.weight.detach().numpy())
    assert_same_bits(sb.load("x.pt:runs.0.0"), layer.bias.detach().numpy())
    assert_same_bits(sb.load("x.pt:runs.1.7.indices"), best.indices.numpy())
    with pytest.raises(ValueError, match=r"several arrays \(model.weight, model.bias, runs.0.0"):
        sb.load("x.pt")


def test_a_checkpoint_that_was_zipped_again_is_not_mapped():
    torch.save(torch.ones(1000), "plain.pt")
    with zipfile.ZipFile("plain.pt") as plain, zipfile.ZipFile("x.pt", "w") as packed:
        for name in plain.namelist():
            packed.writestr(name, plain.read(name), zipfile.ZIP_DEFLATED)
    assert_same_bits(sb.load("x.pt"), np.ones(1000, np.float32))


class MakesFolderWhenUnpickled:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize("file", ["x.pt", "old.PTH"])
def test_code_is_never_unpickled(file):
    WRITERS[file]({"x": X, "hook": MakesFolderWhenUnpickled()}, file)
    with pytest.raises(ValueError, match=r"mkdir.*never unpickled"):
        sb.load(f"{file}:x")
    assert os.listdir() == [file]


def doubled(item, times):
    return doubled([item, item], times - 1) if times else item


def endless():
    items = [X]
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (X.to_sparse(), "dense"),
        (X.to("meta"), "dense"),
        ({"epoch": 3}, "no array"),
        ({"a.b": X, "a": {"b": X}}, "two items have the key 'a.b'"),
        (endless(), "nested more than 32"),
        (doubled(1, 20), "more than 100,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_checkpoint_is_named_with_the_cause(saved, cause):
    torch.save(saved, "x.pt")
    with pytest.raises(ValueError, match=rf"^x\.pt: .*{cause}"):
        sb.load("x.pt")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"shape": [10**12], "data_offsets": [0, 4 * 10**12]}, "claims 4,000,000,000,000 bytes"),
        ({"shape": [3]}, "claims 12 bytes"),
        ({"data_offsets": [-8, 0]}, "damaged"),
        ({"shape": None}, "damaged"),
        ({"dtype": "F6_E2M3"}, "F6_E2M3"),
    ],
)
def test_a_safetensors_header_is_not_trusted(entry, cause):
    header = json.dumps({"x": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8], **entry}})
    Path("x.safetensors").write_bytes(
        len(header).to_bytes(8, "little") + header.encode() + bytes(8)
    )
    with pytest.raises(ValueError, match=cause):
        sb.load("x.safetensors")


def test_onnx_elements_may_be_in_a_typed_field():
    onnx.save_tensor(onnx.helper.make_tensor("y", onnx.TensorProto.FLOAT16, [2], [1.5, 2]), "x.pb")
    assert_same_bits(sb.load("x.pb:y"), np.float16([1.5, 2]))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (onnx.helper.make_model(onnx.helper.make_graph([], "g", [], [])), "not an ONNX Tensor"),
        (onnx.TensorProto(data_type=1, dims=[10**12], raw_data=bytes(4)), "claims the shape"),
        (onnx.TensorProto(data_type=1, dims=[2], raw_data=bytes(4)), "damaged"),
        (onnx.TensorProto(data_type=1, data_location=1), "in another file"),
        (onnx.helper.make_tensor("s", onnx.TensorProto.STRING, [1], [b"a"]), "expected numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_protobuf_is_named_with_the_cause(message, cause):
    Path("x.pb").write_bytes(message.SerializeToString())
    with pytest.raises(ValueError, match=rf"^x\.pb: .*{cause}"):
        sb.load("x.pb")


@pytest.mark.parametrize(("file", "package"), [("x.pt", "torch"), ("x.pb", "onnx")])
def test_a_missing_package_is_named(file, package, monkeypatch):
    WRITERS[file](X, file)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ValueError, match=f"install {package}"):
        sb.load(file)
