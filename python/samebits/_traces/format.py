"""The bytes of a trace, which docs/torch/traces.md describes. A trace may come from a stranger."""

import json
import os
import re
import struct
import zlib
from collections.abc import Generator
from pathlib import Path
from typing import Any, BinaryIO

from samebits._atomic import replacing
from samebits._traces.events import HASH, STATISTICS, Event, Operand, Site

FORMAT_VERSION = 1

_NAME = b"\x89samebits trace"
# A transfer that rewrites the ends of lines changes these.
_MAGIC = _NAME + b"\r\n\n"
_VERSION = struct.Struct("<H")
# The length, its complement, and the CRC-32 of all payloads so far.
_FRAME = struct.Struct("<III")
_ALL_BITS = 0xFFFFFFFF
_EVENT, _JSON = b"E", b"J"
_EVENT_HEAD = struct.Struct("<cH")
_LARGEST_RECORD = 16 << 20
_MOST_SITES = 1 << 15
_MOST_BYTES_OF_SITES = 16 << 20
_MOST_BYTES_OF_REMARKS = 4 << 20
_DEEPEST_REPORT = 32
_PART = re.compile(r"(rank|thread)[\w-]{1,80}", re.ASCII)


def is_trace(file: Path) -> bool:
    """A pipe is none, since to look would use up its start."""
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return False
    with file.open("rb") as stream:
        return stream.read(len(_NAME)) == _NAME


def part_of(file: Path, part: str) -> Path:
    """Another rank or thread has its own trace beside the first."""
    return file.with_name(f"{file.name}.{part}")


def refuse_other_file(file: Path) -> None:
    """A slip of the hand could name a script or a checkpoint."""
    if file.is_file() and file.stat().st_size and not is_trace(file):
        raise ValueError(f"{file}: exists, and is no trace; name another file")


class Writer:
    """Each record goes to the system at once, so a process that dies loses none."""

    def __init__(self, file: Path) -> None:
        refuse_other_file(file)
        with replacing(file) as stream:
            stream.write(_MAGIC + _VERSION.pack(FORMAT_VERSION))
        self._stream = file.open("ab", buffering=0)
        self._deflater = zlib.compressobj()
        self._checksum = 0
        self._slots: dict[Site, int] = {}
        self._bytes_of_sites = 0
        self.echo: Decoder | None = None
        """It gets each record too, and `event` then returns what a reader will see."""

    def event(self, site: Site, fingerprints: bytes, arguments: str) -> Event | None:
        if (slot := self._slots.get(site)) is None:
            if len(self._slots) >= _MOST_SITES or self._bytes_of_sites > _MOST_BYTES_OF_SITES:
                self._slots, self._bytes_of_sites = {}, 0
            slot = self._slots[site] = len(self._slots)
            self._bytes_of_sites += self.remark("site", [slot, *site])
        text = arguments.encode(errors="backslashreplace")
        return self._write(_EVENT_HEAD.pack(_EVENT, slot) + fingerprints + text)

    def remark(self, kind: str, value: Any) -> int:
        text = json.dumps([kind, value], separators=(",", ":")).encode()
        self._write(_JSON + self._deflater.compress(text) + self._deflater.flush(zlib.Z_SYNC_FLUSH))
        return len(text)

    def close(self) -> None:
        self._stream.close()

    def _write(self, payload: bytes) -> Event | None:
        self._checksum = zlib.crc32(payload, self._checksum)
        rest = _FRAME.pack(len(payload), len(payload) ^ _ALL_BITS, self._checksum) + payload
        while rest:
            rest = rest[self._stream.write(rest) :]
        return self.echo.decode(payload) if self.echo else None


class Decoder:
    """Turns records into events, and keeps what the others say. A bad one raises ValueError."""

    def __init__(self) -> None:
        self.calls = 0
        self.settings: dict[str, str] = {}
        self.notes: list[str] = []
        self.parts: list[str] = []
        self.rulings: dict[int, dict[str, Any]] = {}
        """By the number of the call."""
        self.ending: str | None = None
        """Empty after a good run, an exception's name after another, and None if cut short."""
        self._inflater = zlib.decompressobj()
        self._sites: list[tuple[Site, str, str, int, int, int]] = []
        self._bytes_of_sites = 0
        self._bytes_of_remarks = 0
        self._passes = 0
        self._in_backward = False

    def decode(self, payload: bytes) -> Event | None:
        if self.ending is not None:
            raise ValueError("a record follows the last one")
        try:
            if payload[:1] == _JSON:
                self._read_remark(payload[1:])
                return None
            kind, slot = _EVENT_HEAD.unpack_from(payload)
            site, place, outline, outputs, statistics, arguments = self._sites[slot]
        except (IndexError, KeyError, RecursionError, TypeError, struct.error, zlib.error):
            raise ValueError("a record is malformed") from None
        if kind != _EVENT or len(payload) < arguments:
            raise ValueError("a record is malformed")
        if not site.is_boundary:
            self.calls += 1
            self._passes += site.backward and not self._in_backward
            self._in_backward = site.backward
        return Event(
            site,
            place,
            outline,
            self.calls,
            self._passes,
            self.settings,
            payload[_EVENT_HEAD.size : outputs],
            payload[outputs:statistics],
            payload[statistics:arguments],
            payload[arguments:],
        )

    def _read_remark(self, deflated: bytes) -> None:
        text = self._inflater.decompress(deflated, _LARGEST_RECORD)
        _require(not self._inflater.unconsumed_tail)
        kind, value = json.loads(text)
        if kind == "site":
            return self._add_site(len(text), *value)
        if kind == "settings":
            _require(type(value) is dict and _are(str, *value.values()) and len(text) < 1 << 16)
            self.settings = value
            return None
        self._bytes_of_remarks += len(text)
        _require(self._bytes_of_remarks <= _MOST_BYTES_OF_REMARKS)
        if kind == "ruling":
            report = value["report"]
            _require(_are(int, value["call"]) and _are(str, value["bundle"], value["remark"]))
            _require(report is None or _are(str, report["verdict"], report["text"]))
            # Nothing in a report is nested deeply.
            _require("\n" + " " * _DEEPEST_REPORT not in json.dumps(report, indent=1))
            self.rulings[value["call"]] = value
        elif kind == "part":
            _require(_PART.fullmatch(value) is not None)
            self.parts.append(value)
        elif kind == "note":
            _require(_are(str, value))
            self.notes.append(value)
        else:
            _require(kind == "end" and _are(str, value))
            self.ending = value
        return None

    def _add_site(self, size: int, slot: int, *fields: Any) -> None:
        if slot == 0:
            self._sites, self._bytes_of_sites = [], 0
        _require(slot == len(self._sites) < _MOST_SITES)
        _require(self._bytes_of_sites <= _MOST_BYTES_OF_SITES)
        self._bytes_of_sites += size
        site = Site(*fields)
        inputs, outputs = (tuple(Operand(*x) for x in each) for each in (site.inputs, site.outputs))
        site = site._replace(inputs=inputs, outputs=outputs)
        _require(_are(str, *site[:3], *(word for x in inputs + outputs for word in x)))
        _require(_are(bool, *site[3:6]))
        # A module's class may differ where its path does not.
        place = f"{'' if site.is_boundary else site.op} {site.backward} {site.module}"
        outline = " ".join([place, *(x.form for x in inputs)])
        first_output = _EVENT_HEAD.size + HASH.size * len(inputs)
        statistics = first_output + HASH.size * len(outputs)
        arguments = statistics + STATISTICS.size * len(outputs)
        self._sites.append((site, place, outline, first_output, statistics, arguments))


def _are(kind: type, *values: Any) -> bool:
    return all(type(value) is kind for value in values)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("a record is malformed")


class Trace(Decoder):
    """A file to be read once, from its start to its end."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.file = file

    def events(self) -> Generator[Event, None, None]:
        if not self.file.is_file():
            raise ValueError(f"{self.file}: there is no such file")
        with self.file.open("rb") as stream:
            self._read_start(stream)
            read, decode, checksum = stream.read, self.decode, 0
            try:
                while len(frame := read(_FRAME.size)) == _FRAME.size:
                    length, complement, expected = _FRAME.unpack(frame)
                    if length ^ complement != _ALL_BITS or length > _LARGEST_RECORD:
                        raise ValueError("a record's length is wrong")
                    if len(payload := read(length)) < length:
                        break
                    if (checksum := zlib.crc32(payload, checksum)) != expected:
                        raise ValueError("a checksum is wrong")
                    if event := decode(payload):
                        yield event
                if frame and self.ending is not None:
                    raise ValueError("bytes follow the last record")
            except ValueError as error:
                raise ValueError(
                    f"{self.file}: is damaged after call {self.calls:,}: {error}; "
                    "copy or record it again"
                ) from None

    def _read_start(self, stream: BinaryIO) -> None:
        start = stream.read(len(_MAGIC) + _VERSION.size)
        if not start.startswith(_NAME):
            raise ValueError(f"{self.file}: is no trace; `samebits launch --record` writes one")
        if not start.startswith(_MAGIC) or len(start) < len(_MAGIC) + _VERSION.size:
            raise ValueError(f"{self.file}: is damaged at its start; copy it again, as binary")
        (version,) = _VERSION.unpack_from(start, len(_MAGIC))
        if version != FORMAT_VERSION:
            raise ValueError(
                f"{self.file}: is a trace of version {version}, and this samebits reads version "
                f"{FORMAT_VERSION}"
            )
