"""Chooses a file's reader: by its first bytes if they name a format, and else by its suffix."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from samebits._files.contents import Content, Contents
from samebits._files.json_files import read_json
from samebits._files.numpy_files import read_npy, read_npz
from samebits._files.onnx_files import read_onnx
from samebits._files.raw_files import read_raw
from samebits._files.safetensors_files import read_safetensors
from samebits._files.text_files import read_text
from samebits._files.torch_files import read_torch
from samebits._files.zip_archives import checked_archive

Reader = Callable[[Path], Contents]

_SIGNATURE_BYTES = 32
_SIGNATURES = {
    rb"\x93NUMPY": ".npy",
    rb"PK(\x03\x04|\x05\x06)": ".zip",
    rb"\x80.{1,10}\x8a\nl\xfc\x9cF\xf9 j\xa8P\x19": ".pt",  # PyTorch's old format.
    rb'.{4}\0{4}\{\s*("[ -~]|\})': ".safetensors",
    rb"GGUF": ".gguf",
    rb"\x89HDF": ".h5",
    rb"MATLAB \d": ".mat",
    rb"PAR1": ".parquet",
    rb"ARROW1": ".arrow",
}
_READERS: dict[str, Reader] = {
    ".npy": read_npy,
    ".npz": read_npz,
    ".safetensors": read_safetensors,
    ".pt": read_torch,
    ".pth": read_torch,
    ".ckpt": read_torch,
    ".pb": read_onnx,
    ".bin": read_raw,
    ".raw": read_raw,
    ".json": read_json,
}
_CONVERSIONS = {
    ".onnx": "an ONNX model; np.save onnx.numpy_helper.to_array of its graph.initializer",
    ".gguf": "a GGUF file; np.save the data of gguf.GGUFReader(FILE).tensors",
    ".h5 .hdf5": "an HDF5 file; np.save h5py.File(FILE)[KEY]",
    ".mat": "a MATLAB file; np.save scipy.io.loadmat(FILE)[KEY]",
    ".parquet": "a Parquet file; np.save pandas.read_parquet(FILE).to_numpy()",
    ".arrow .feather": "an Arrow file; np.save pandas.read_feather(FILE).to_numpy()",
    ".xlsx .xls .ods": "a spreadsheet; save it as CSV",
    ".pkl .pickle": "a pickle, which is never loaded; if you trust it, np.save its arrays",
    ".distcp": "part of a distributed checkpoint; use PyTorch's dcp_to_torch_save",
    ".zip .tar .gz .bz2 .xz .zst": "an archive or a compressed file; unpack it",
}


def read_file(file: Path) -> Contents:
    reader, stamp = reader_of(file), _stamp(file)
    contents = reader(file)

    def if_unchanged(member: Callable[[], Content]) -> Content:
        # Otherwise an old header would describe new bytes, or an old mapping end the process.
        if _stamp(file) != stamp:
            raise ValueError("was written to after it was opened")
        return member()

    if reader not in (read_text, read_json):
        for members in (contents.members, contents.extras):
            members.update({key: partial(if_unchanged, members[key]) for key in members})
    return contents


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def reader_of(file: Path) -> Reader:
    suffix = file.suffix.lower()
    # A pipe can be read only once.
    if file.is_file():
        with file.open("rb") as stream:
            start = stream.read(_SIGNATURE_BYTES)
        if not start:
            raise ValueError("the file is empty")
        found = (name for form, name in _SIGNATURES.items() if re.match(form, start, re.DOTALL))
        if signed := next(found, None):
            suffix = _suffix_of_archive(file, suffix) if signed == ".zip" else signed
        elif suffix == ".mat" and start.startswith(b"#"):  # Octave's text.
            return read_text
    elif suffix in _READERS and suffix != ".json":
        file.stat()
        raise ValueError("not a regular file; only text may come through a pipe")
    for suffixes, advice in _CONVERSIONS.items():
        if suffix in suffixes.split():
            raise ValueError(f"cannot be read as it is: it is {advice}")
    return _READERS.get(suffix, read_text)


def _suffix_of_archive(file: Path, suffix: str) -> str:
    with checked_archive(file) as archive:
        names = archive.namelist()
    if any(name.endswith("data.pkl") for name in names):
        return ".pt"
    if suffix == ".npz" or any(name.endswith(".npy") for name in names):
        return ".npz"
    return ".xlsx" if "[Content_Types].xml" in names or "content.xml" in names else ".zip"
