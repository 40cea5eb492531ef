"""A file's bytes and lines, whether or not it is compressed."""

import codecs
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from importlib import import_module
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

from augbench.common.errors import UserError, some, unknown
from augbench.corpus.settings import Reading
from augbench.storage.hashing import is_litter

MAX_BYTES = 1_000_000_000
BLOCK_BYTES = 1_000_000
#: Up to this size, what was unpacked to measure it is kept.
KEPT_BYTES = 64_000_000
SNIFFED_RECORDS, SNIFFED_CHARACTERS = 500, 5_000_000
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}


def check_size(path: Path, size: int, unpacked: bool = False) -> None:
    if size > MAX_BYTES:
        state = "unpacks to more than" if unpacked else "is over"
        raise UserError(f"{path} {state} the limit of 1 GB. Save a sample of it.")


def is_readme(name: str) -> bool:
    return PurePosixPath(name).stem.lower() in ("readme", "license", "licence", "copying")


def bare_name(path: Path) -> PurePosixPath:
    """The file's name without the ending of its compression."""
    packed = path.suffix.lower() in (*COMPRESSIONS, ".zip")
    return PurePosixPath(path.stem if packed else path.name)


class Source:
    def __init__(self, path: Path, how: Reading) -> None:
        self.path, self.how, self._packing = path, how, path.suffix.lower()
        self.member = self._only_member() if self._packing == ".zip" else None
        self.suffix = (PurePosixPath(self.member or bare_name(path))).suffix.lower()

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
        except (UserError, PermissionError):
            raise
        # Each library has errors of its own, for a torn, encrypted or misnamed file.
        except Exception as error:
            raise UserError(
                f"{self.path} is not a readable {self._packing} file ({error}). Save it again."
            ) from None

    def _only_member(self) -> str:
        with self._unpacking(), zipfile.ZipFile(self.path) as archive:
            names = [own.filename for own in archive.infolist() if not own.is_dir()]
        names = [n for n in names if not any(map(is_litter, PurePosixPath(n).parts))]
        names = [name for name in names if not is_readme(name)]
        if not names:
            raise UserError(f"{self.path} is empty. It needs a table of texts.")
        if len(names) == 1:
            return names[0]
        if self.how.sheet is None:
            raise UserError(
                f"{self.path} holds several files: {some(names)}. Choose one with --sheet or the "
                "study's `sheet`. If it has a folder per class, unpack it and name the folder."
            )
        if self.how.sheet not in names:
            raise UserError(f"{self.path}: {unknown('file', self.how.sheet, names)}")
        return self.how.sheet

    def _stream(self) -> IO[bytes]:
        if self.member is None:
            return import_module(COMPRESSIONS[self._packing]).open(self.path)
        with zipfile.ZipFile(self.path) as archive:
            check_size(self.path, archive.getinfo(self.member).file_size, unpacked=True)
            return archive.open(self.member)

    @cached_property
    def _unpacked(self) -> bytes | None:
        """None if large. Only unpacking it all tells the size, and whether it is whole."""
        kept, size = io.BytesIO(), 0
        with self._unpacking(), self._stream() as stream:
            while block := stream.read(BLOCK_BYTES):
                check_size(self.path, size := size + len(block), unpacked=True)
                kept.write(block if size <= KEPT_BYTES else b"")
        return kept.getvalue() if size <= KEPT_BYTES else None

    def open(self) -> IO[bytes]:
        if self.member is None and self._packing not in COMPRESSIONS:
            return self.path.open("rb")
        return self._stream() if self._unpacked is None else io.BytesIO(self._unpacked)

    def pieces(self) -> Iterator[str]:
        """The text, with line feeds for all line ends."""
        import webencodings

        # Legacy encodings cannot be told apart for certain, and a wrong guess garbles text.
        encoding = self.how.encoding
        codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
        newlines, passed = io.IncrementalNewlineDecoder(None, translate=True), 0
        try:
            with self.open() as file:
                blocks = iter(partial(file.read, BLOCK_BYTES), b"")
                for text in chain(webencodings.iter_decode(blocks, codec, "strict")[0], [""]):
                    if "\0" in text:
                        raise self._binary(passed + text.partition("\0")[0].count("\n") + 1)
                    yield (piece := newlines.decode(text, final=not text))
                    passed += piece.count("\n")
        except UnicodeDecodeError as error:
            line = passed + error.object.count(b"\n", 0, error.start) + 1
            if b"\0" in error.object and not encoding.lower().startswith("utf-16"):
                raise self._binary(line) from None
            raise UserError(
                f"{self.path}, line {line}: not {encoding} text. Name the file's encoding with "
                "--encoding or the study's `encoding` (cp1252 for Excel's CSV in Western "
                "languages), or save it as UTF-8."
            ) from None

    def _binary(self, line: int) -> UserError:
        return UserError(
            f"{self.path}, line {line}: not {self.how.encoding} text, as it has zero bytes. If it "
            "is UTF-16, set the encoding to utf-16-le; if it is a workbook, Parquet or compressed, "
            "end its name in .xlsx, .parquet, .gz or .zip. Else remove them."
        )

    def lines(self) -> Iterator[str]:
        """Every line but the last ends in a line feed."""

        def runs() -> Iterator[io.StringIO]:
            begun: list[str] = []
            for piece in self.pieces():
                whole, end, rest = piece.rpartition("\n")
                if end:
                    # splitlines() would also break at U+0085 and U+2028, which occur in texts.
                    yield io.StringIO("".join([*begun, whole, end]))
                    begun = []
                begun.append(rest)
            yield io.StringIO("".join(begun))

        return chain.from_iterable(runs())

    def numbered(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, without their ends."""
        lines = enumerate(self.lines(), 1)
        return ((number, line.removesuffix("\n")) for number, line in lines if not line.isspace())

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank, to tell the format by."""
        lines, size = [], 0
        for _, line in self.numbered():
            lines.append(line[:SNIFFED_CHARACTERS])
            if len(lines) >= SNIFFED_RECORDS or (size := size + len(line)) >= SNIFFED_CHARACTERS:
                break
        return lines
