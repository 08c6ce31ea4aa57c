"""From a path or standard input to a plain local file, and from its bytes to UTF-8."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Self

from roughcut._core.errors import RoughcutError, listing, note

# A packed file may grow to this many bytes, or to this many times its size, whichever is more.
MAX_UNPACKED_BYTES = 1 << 28
MAX_UNPACKED_RATIO = 200

_BLOCK = 1 << 22
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise RoughcutError(f"the archive must hold one file, but holds {listing(names) or 'none'}")
        return archive.open(names[0])


def _zstandard(path: Path) -> Any:
    import pyarrow as pa

    return pa.input_stream(str(path), compression="zstd")


_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": _zstandard,
}


def plain_suffix(path: Path) -> str:
    """The extension that says what a file holds, also if it is packed."""
    return (Path(path.stem) if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


def check_unpacked_size(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * packed):
        raise RoughcutError(
            f"{name} unpacks to over {MAX_UNPACKED_BYTES >> 20} MB and over {MAX_UNPACKED_RATIO} times its size, "
            "which is the limit. If you trust it, unpack it yourself or save it as plain CSV."
        )


class Source:
    """A file to read; "-" is standard input. Use as a context manager, which removes any temporary copies.

    `path` holds the unpacked bytes, and `suffix` is the extension that says what they are.
    """

    def __init__(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        self.given = Path(path)
        self.name = name or ("standard input" if str(path) == "-" else str(path))
        self.suffix = self.given.suffix.lower()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        try:
            self.path = self._local_copy()
            if not self.path.stat().st_size:
                raise RoughcutError(f"{self.name} is empty. It needs a header and some rows.")
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def scratch(self) -> Path:
        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="roughcut-"))) / "table"

    def utf8(self, encoding: str | None) -> Path:
        """The text as a UTF-8 file, which may begin with a byte-order mark."""
        encoding = encoding or self._encoding()
        if encoding in ("utf_8", "utf-8"):
            return self.path
        copy = self.scratch()
        try:
            with (
                self.path.open(encoding=encoding, newline="") as text,
                copy.open("w", encoding="utf-8", newline="") as out,
            ):
                shutil.copyfileobj(text, out, _BLOCK)
        except (UnicodeError, LookupError) as error:
            raise self.undecodable(error) from None
        return copy

    def text(self, encoding: str | None) -> str:
        try:
            return self.utf8(encoding).read_text(encoding="utf-8-sig")
        except UnicodeError as error:
            raise self.undecodable(error) from None

    def undecodable(self, cause: object) -> RoughcutError:
        return RoughcutError(f"{self.name} cannot be read as text ({cause}). Name its encoding with --encoding.")

    def _encoding(self) -> str:
        from charset_normalizer import from_bytes

        # Sampling one byte turns off the guess at how natural the text looks, which takes UTF-8 that is rich in signs
        # such as the euro's for Windows-1252. What is left is the test that all the bytes decode.
        match = from_bytes(
            self._first_lines(),
            cp_isolation=_ENCODINGS,
            steps=1,
            chunk_size=1,
            threshold=100,
            preemptive_behaviour=False,
        ).best()
        if match is None:
            raise self.undecodable("it is not UTF-8, UTF-16 or Windows-1252")
        if match.encoding == "cp1252":
            note(f"Read {self.name} as Windows-1252. If letters look wrong, name its encoding with --encoding.")
        return match.encoding

    def _first_lines(self) -> bytes:
        """Whole lines, so that no character is cut in two. The file itself may not fit in memory."""
        with self.path.open("rb") as file:
            lines = file.read(_BLOCK) + file.readline(_BLOCK)
            return lines + b"\0" if file.read(1) == b"\0" else lines  # In UTF-16 a line's end has a second byte.

    def _local_copy(self) -> Path:
        if str(self.given) == "-":
            piped = self._spool(sys.stdin.buffer)
            with piped.open("rb") as file:
                return self._unpacked(piped, ".gz") if file.read(2) == b"\x1f\x8b" else piped
        if self.given.is_dir():
            raise RoughcutError(f"{self.name} is a folder. Name a file in it.")
        if not self.given.exists():
            raise RoughcutError(f"There is no file {self.name}. Check its name and folder.")
        if self.suffix not in _UNPACKERS:
            if self.given.is_file():
                return self.given
            with self.given.open("rb") as pipe:
                return self._spool(pipe)
        return self._unpacked(self.given, self.suffix)

    def _unpacked(self, path: Path, packing: str) -> Path:
        try:
            with _UNPACKERS[packing](path) as packed:
                self.suffix = Path(packed.name if packing == ".zip" else self.given.stem).suffix.lower()
                return self._spool(packed, path.stat().st_size)
        except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
            raise RoughcutError(f"{self.name} cannot be unpacked: {error}.") from None

    def _spool(self, stream: IO[bytes] | io.BufferedIOBase, packed_size: int | None = None) -> Path:
        copy = self.scratch()
        with copy.open("wb") as out:
            while block := stream.read(_BLOCK):
                out.write(block)
                if packed_size is not None:
                    check_unpacked_size(self.name, out.tell(), packed_size)
        return copy
