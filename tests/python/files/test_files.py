"""Reading and writing .npy and .npz files, and reading raw ones."""

import io
import os
import pickle
import zipfile

import ml_dtypes
import numpy as np
import pytest
import scipy.io

import samebits as sb
from oracle import assert_same_bits
from samebits._files import save

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
BFLOAT16 = np.array([1.5, -0.0, np.nan, 3e38], ml_dtypes.bfloat16)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(writer, *arrays, **named):
    stream = io.BytesIO()
    writer(stream, *arrays, **named)
    return stream.getvalue()


@pytest.mark.parametrize(
    "array",
    [X, X.T, X.astype(">f8"), X > 5, X * 1j, X[:0], np.array(7, np.uint8)],
    ids=["plain", "fortran", "big-endian", "bool", "complex", "empty", "0-d"],
)
@pytest.mark.parametrize(
    ("name", "writer"),
    [
        ("x.npy", np.save),
        ("X.NPY", np.save),
        ("a:é b.npz", np.savez),
        ("x.npz", np.savez_compressed),
    ],
)
def test_reads_what_numpy_wrote(tmp_path, array, name, writer):
    (tmp_path / name).write_bytes(saved(writer, array))
    loaded = sb.load(tmp_path / name)
    assert type(loaded) is np.ndarray
    assert_same_bits(loaded, array)


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "x.bin"])
def test_an_array_is_the_callers_own(name):
    write = {"x.npy": np.save, "x.npz": np.savez, "x.bin": lambda file, x: x.tofile(file)}[name]
    large = np.arange(300_000, dtype=np.float32)
    write(name, large)
    loaded = sb.load(name, dtype="float32")
    write(name, loaded[:50_000] + 1)
    assert_same_bits(loaded, large)
    write(name, sb.load(name, dtype="float32")[:10])
    assert_same_bits(sb.load(name, dtype="float32"), large[:10] + 1)
    assert loaded.flags.writeable


@pytest.mark.parametrize("name", ["x.txt", "x.bin", "x.npy", "x.npz", "x"])
@pytest.mark.parametrize("writer", [np.save, np.savez])
def test_the_first_bytes_decide_the_format(tmp_path, name, writer):
    (tmp_path / name).write_bytes(saved(writer, X))
    assert_same_bits(sb.load(name), X)


def test_a_key_picks_an_array():
    np.savez("x.npz", **{"a": X, "layer.0/out:0": X + 1})
    assert_same_bits(sb.load("x.npz:a"), X)
    assert_same_bits(sb.load("x.npz:layer.0/out:0"), X + 1)


NPY, NPZ = saved(np.save, X), saved(np.savez, a=X, b=X)
HUGE = NPY.replace(b"(2, 3, 4), }      ", b"(1000000000000,),}")


def zipped(member, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        archive.writestr("a.npy", member)
    return stream.getvalue()


def with_claimed_size(archive, size):
    at = archive.index(b"PK\x01\x02") + 24
    return archive[:at] + size.to_bytes(4, "little") + archive[at + 4 :]


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("x.npy", None, "No such file"),
        ("x.bin", X.tobytes(), "--dtype"),
        ("x.dat", X.tobytes(), r"name a file of raw elements \.bin"),
        ("x.onnx", b"\x08\x09\x12\0", "ONNX model; .*to_array"),
        ("x.gguf", b"GGUF\3\0\0\0", "GGUF file; .*GGUFReader"),
        ("x.bin", b"GGUF\3\0\0\0", "GGUF file"),
        ("x.h5", b"\x89HDF\r\n\x1a\n", "HDF5 file; .*h5py"),
        ("x.mat", saved(scipy.io.savemat, {"x": X}), "MATLAB file; .*loadmat"),
        ("x.bin", saved(scipy.io.savemat, {"x": X}), "MATLAB file"),
        ("x.parquet", b"PAR1\0", "Parquet file; .*read_parquet"),
        ("x.pkl", pickle.dumps(X), "a pickle"),
        ("x.npy", saved(np.save, X.astype(ml_dtypes.float8_e4m3fn)), "float8"),
        ("x.npy", HUGE, "claims 4,000,000,000,000 bytes, and 96 follow"),
        ("x.npz", zipped(HUGE), "claims 4,000,000,000,000 bytes, and 96 follow"),
        ("x.npz", with_claimed_size(zipped(NPY), 2**31), "claims 2,147,483,648"),
        ("x.npz", zipped(NPY, zipfile.ZIP_BZIP2), "other than deflate"),
        ("x.npy", b"", "empty"),
        ("x.npz", b"", "empty"),
        ("x.npy", NPY[:-1], "truncated"),
        ("x.npy", NPY[:40], "truncated"),
        ("x.npz", NPZ[:-30], "truncated"),
        ("x.npy", NPY.replace(b"(2, 3, 4)", b"(2, 3, 4 "), "damaged"),
        ("x.npz:a", NPZ.replace(X.tobytes(), X.tobytes()[::-1]), "damaged"),
        ("x.npy", NPY + NPY, "bytes follow the array"),
        ("x.npy", pickle.dumps(X), "not a .npy file"),
        ("x.npz", NPZ, r"several arrays \(a, b\)"),
        ("x.npz:c", NPZ, "no array 'c'; it holds a, b"),
        ("x.npy:a", NPY, "no key 'a'"),
        ("x.npz", saved(np.savez), "no NumPy array"),
        ("x.npy", saved(np.save, np.array(["a"])), "expected numbers"),
        ("x.npy", saved(np.save, BFLOAT16), "--dtype bfloat16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, path, content, cause):
    file = path.partition(":")[0]
    if content is not None:
        (tmp_path / file).write_bytes(content)
    with pytest.raises(ValueError, match=f"^{file}(:a)?: .*{cause}"):
        sb.load(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [("x.npy", NPY), ("x.npz", saved(np.savez_compressed, X))],
    ids=["npy", "npz"],
)
def test_no_truncation_passes(tmp_path, name, content):
    for length in range(len(content)):
        (tmp_path / name).write_bytes(content[:length])
        with pytest.raises(ValueError, match=name):
            sb.load(name)


def test_another_kind_of_zip_is_refused():
    with zipfile.ZipFile("x.npz", "w") as archive:
        archive.writestr("model/notes.txt", b"")
    with pytest.raises(ValueError, match="no NumPy array"):
        sb.load("x.npz")


class MakesFolderWhenUnpickled:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize(("name", "writer"), [("x.npy", np.save), ("x.npz", np.savez)])
def test_objects_are_never_unpickled(name, writer):
    writer(name, np.array([MakesFolderWhenUnpickled()]))
    with pytest.raises(ValueError, match="Python objects"):
        sb.load(name)
    assert os.listdir() == [name]


def test_dtype_and_shape_describe_but_never_convert():
    np.savez("x.npz", nameless=BFLOAT16, integers=BFLOAT16.view(np.uint16))
    assert_same_bits(sb.load("x.npz:nameless", dtype="bfloat16"), BFLOAT16)
    assert sb.load("x.npz:integers", dtype=np.uint16, shape=4).dtype == np.uint16
    with pytest.raises(ValueError, match="holds uint16, not bfloat16"):
        sb.load("x.npz:integers", dtype="bfloat16")
    with pytest.raises(ValueError, match=r"has the shape \[4\], not \[2, 2\]"):
        sb.load("x.npz:integers", shape=(2, 2))
    with pytest.raises(TypeError, match="float24"):
        sb.load("x.npz:integers", dtype="float24")


@pytest.mark.parametrize(
    "array", [X, X.astype(">i2"), X > 5, X * 1j, BFLOAT16], ids=lambda array: str(array.dtype)
)
def test_raw_files(array):
    array.tofile("x.BIN")
    loaded = sb.load("x.BIN", dtype=array.dtype, shape=(-1, *array.shape[1:]))
    assert_same_bits(loaded, array)
    assert_same_bits(sb.load("x.BIN", dtype=array.dtype), array.ravel())


@pytest.mark.parametrize(
    ("dtype", "shape", "cause"),
    [
        ("float32", (5, 5), r"23 elements of float32, which do not make the shape \[5, 5\]"),
        ("float32", (-1, 2), "do not make the shape"),
        ("float32", (-1, -23), "at most one -1"),
        ("float64", None, "92 bytes are no whole number of float64"),
        ("bool", None, "does not fit bool"),
    ],
)
def test_a_raw_file_must_fit_its_description(dtype, shape, cause):
    X.ravel()[:23].tofile("x.bin")
    with pytest.raises(ValueError, match=rf"^x\.bin: .*{cause}"):
        sb.load("x.bin", dtype=dtype, shape=shape)


@pytest.mark.parametrize("name", ["x.npy", "x.npz"])
@pytest.mark.parametrize("array", [BFLOAT16, BFLOAT16[:1].reshape(())], ids=["1-d", "0-d"])
def test_saved_bfloat16_keeps_its_type(tmp_path, name, array):
    save(tmp_path / name, {"values": array})
    assert_same_bits(sb.load(name), array)


def test_a_shape_may_be_one_numpy_integer():
    X.tofile("x.bin")
    assert_same_bits(sb.load("x.bin", dtype=X.dtype, shape=np.prod(X.shape)), X.ravel())


def test_a_lack_of_memory_is_named(monkeypatch):
    def run_out(*_):
        raise MemoryError

    np.save("x.npy", X)
    monkeypatch.setattr(np, "memmap", run_out)
    with pytest.raises(MemoryError, match=r"x\.npy: too large for the memory"):
        sb.load("x.npy")


def test_a_failed_save_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    np.save("x.npy", X)

    def fill_the_disk(stream, array):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "save", fill_the_disk)
    with pytest.raises(ValueError, match=r"x\.npy: cannot be written: No space"):
        save(tmp_path / "x.npy", {"values": X + 1})
    assert os.listdir() == ["x.npy"]
    assert_same_bits(sb.load("x.npy"), X)
