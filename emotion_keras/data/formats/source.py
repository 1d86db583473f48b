"""A file or a pipe as decompressed bytes and decoded text."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from emotion_keras.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEAD_BYTES = 1 << 20
BLOCK_CHARACTERS = 2_000_000
MAX_ROW_CHARACTERS = 16_000_000
MAX_UNSTREAMED_BYTES = 1_000_000_000

# Reddit's dumps need a larger window than zstd allows by default.
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda raw: zstd.open(raw, options=_LONG_WINDOW),
}
_DAMAGE = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, zstd.ZstdError)
# In order of precedence: text that is valid in one of the first two is never Windows-1252.
_ENCODINGS = {"utf_16": "utf-16", "utf_8": "utf-8", "cp1252": "windows-1252"}


class Source:
    """The input named `path`, where `-` is standard input. A pipe can be opened only once."""

    def __init__(self, path: str | os.PathLike[str], encoding: str | None = None) -> None:
        standard_input = os.fspath(path) == "-"
        self.path = Path(path)
        self.name = "standard input" if standard_input else os.fspath(path)
        self.suffix = Path(re.sub(r"\.(gz|xz|bz2|zstd?)$", "", self.path.name.lower())).suffix
        self.fraction_read = 0.0
        self.encoding_given = encoding
        self._pipe: IO[bytes] | None = None

        if not standard_input and not self.path.exists():
            raise InputError(f"{self.name} does not exist. Check the file's name and folder.")
        if self.path.is_dir():
            raise InputError(f"{self.name} is a folder. Name one file in it.")
        self.is_file = not standard_input and self.path.is_file()
        with self._explaining_errors():
            if self.is_file:
                with self.open_bytes() as stream:
                    self.head = stream.read(HEAD_BYTES)
            else:
                raw = sys.stdin.buffer if standard_input else self.path.open("rb")
                stream = _decompress(_replay(raw.read(16), raw))
                self.head = stream.read(HEAD_BYTES)
                self._pipe = _replay(self.head, stream)

    @cached_property
    def encoding(self) -> str:
        if self.encoding_given:
            return self.encoding_given
        sample = self.head
        if len(sample) == HEAD_BYTES:
            # Two ASCII bytes at an even offset end a character in each of the encodings.
            ends = range(HEAD_BYTES, 0, -2)
            sample = sample[: next((end for end in ends if sample[end - 2 : end].isascii()), 0)]
        matches = charset_normalizer.from_bytes(
            sample, cp_isolation=list(_ENCODINGS), threshold=100, preemptive_behaviour=False
        )
        possible = {name for match in matches for name in match.could_be_from_charset}
        return next((_ENCODINGS[name] for name in _ENCODINGS if name in possible), "utf-8")

    @cached_property
    def head_text(self) -> str:
        """The start of the text. Unless it is the whole text, it ends anywhere."""
        try:
            text = self.head.decode(self.encoding, "replace").removeprefix("\ufeff")
        except LookupError:
            raise InputError(
                f"{self.encoding!r} is not an encoding. Try utf-8, utf-16 or windows-1252."
            ) from None
        if text[:1000].count("\0") > len(text[:1000]) / 5:
            raise InputError(
                f"{self.name} is not text in {self.encoding}. Save it as CSV or xlsx, or, if it is "
                "UTF-16 with no byte-order mark, pass --encoding utf-16-le."
            )
        return text

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        with self._explaining_errors(), ExitStack() as stack:
            if self.is_file or self._pipe is None:
                self._raw = stack.enter_context(self._reopen())
                yield stack.enter_context(_decompress(self._raw))
            else:
                stream, self._pipe = self._pipe, None
                yield stream

    @contextmanager
    def open_text(self, errors: str = "strict") -> Iterator[io.TextIOWrapper]:
        """Yields the text with its line ends as they are and without a byte-order mark."""
        encoding = re.sub(r"(?i)^utf[-_]?8$", "utf-8-sig", self.encoding)
        with (
            self.open_bytes() as stream,
            io.TextIOWrapper(stream, encoding, errors, newline="") as text,
        ):
            yield text

    def read_block(self, stream: io.TextIOWrapper) -> str:
        """Reads the next few megabytes of text, up to the end of a line."""
        block = stream.read(BLOCK_CHARACTERS) + self.read_line(stream)
        if self.is_file:
            self.fraction_read = self._raw.tell() / max(os.fstat(self._raw.fileno()).st_size, 1)
        return block

    def read_line(self, stream: io.TextIOWrapper) -> str:
        line = stream.readline(MAX_ROW_CHARACTERS)
        if len(line) == MAX_ROW_CHARACTERS:
            raise InputError(
                f"{self.name} has a line past the limit of {MAX_ROW_CHARACTERS:,} characters. "
                "Put each text or record on a line of its own."
            )
        return line

    def keep(self, limit: int | None = None) -> None:
        """Copies a pipe to a temporary file, so that it can be opened again."""
        if not self.is_file:
            self._copy(limit)

    def plain_file(self) -> Path:
        """The path of the decompressed bytes, for a format that is read by seeking."""
        if self.is_file:
            with self.path.open("rb") as raw:
                if _decompress(raw) is raw:
                    return self.path
        self._copy(MAX_UNSTREAMED_BYTES)
        return self.path

    def _copy(self, limit: int | None) -> None:
        folder = tempfile.TemporaryDirectory(prefix="emotion-keras-")
        copy = Path(folder.name, "input")
        with self.open_bytes() as stream, copy.open("wb") as target:
            while chunk := stream.read(HEAD_BYTES):
                target.write(chunk)
                if limit and target.tell() > limit:
                    raise InputError(
                        f"{self.name} unpacks to more than the limit of {limit // 10**6:,} MB. "
                        "Unpack it to a file first."
                    )
        self._folder, self.path, self.is_file = folder, copy, True

    def _reopen(self) -> io.BufferedReader:
        if not self.is_file:
            raise InputError(f"{self.name} can be read only once. Save it to a file first.")
        return self.path.open("rb")

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 30, 0) : error.end + 10]
            raise InputError(
                f"{self.name} is not all {self.encoding}, near {near!r}. Name its encoding with "
                "--encoding, such as windows-1252 or latin-1."
            ) from None
        except _DAMAGE as error:
            raise InputError(
                f"{self.name} is cut short or damaged ({error}). Download or copy it again."
            ) from None


def _decompress(raw: io.BufferedReader) -> IO[bytes]:
    start = raw.peek(16)
    for magic, decompressor in _DECOMPRESSORS.items():
        if re.match(magic, start):
            return decompressor(raw)
    return raw


def _replay(start: bytes, rest: IO[bytes]) -> io.BufferedReader:
    """Puts bytes that were taken from a pipe back in front of it."""
    taken = io.BytesIO(start)

    class Joined(io.RawIOBase):
        def readable(self) -> bool:
            return True

        def readinto(self, buffer: Any) -> int:
            chunk = taken.read(len(buffer)) or rest.read(len(buffer))
            buffer[: len(chunk)] = chunk
            return len(chunk)

    return io.BufferedReader(Joined(), 1 << 16)
