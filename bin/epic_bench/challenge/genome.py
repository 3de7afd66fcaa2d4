"""FASTA, streamed a contig at a time: genomes come as plain gzip, which no index can reach into."""

import codecs
import re
from collections.abc import Container, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from epic_bench.challenge.template import CHUNK_BASES, Template
from epic_bench.errors import InputError
from epic_bench.storage.streams import open_bytes, read_ahead

MAX_HEADER_BYTES = 1 << 16
LINE_BASES = 80
ALPHABET = "ACGTN"
N = ALPHABET.index("N")

_WHITESPACE = b" \t\r\n"
_IUPAC = b"ACGTNRYSWKMBDHVX-"
_ZERO_UNLESS_DNA = bytes(byte if byte in _IUPAC + _IUPAC.lower() else 0 for byte in range(256))
_LINE_END = re.compile(rb"[\r\n]")
_PLAIN = bytes(letter if letter in b"ACGT" else ord("N") for letter in bytes(range(256)).upper())
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
_CODES = _PLAIN.translate(bytes.maketrans(ALPHABET.encode(), bytes(range(len(ALPHABET)))))


def base_codes(letters: bytes | bytearray, margin: int) -> NDArray[np.uint8]:
    """Each base's index in the alphabet, with `margin` Ns on either side."""
    codes = np.full(len(letters) + 2 * margin, N, np.uint8)
    for start in range(0, len(letters), CHUNK_BASES):
        piece = letters[start : start + CHUNK_BASES].translate(_CODES)
        codes[margin + start :][: len(piece)] = np.frombuffer(piece, np.uint8)
    return codes


def plain_bases(sequence: bytes | bytearray) -> bytes:
    """Upper case, with N for every letter but A, C, G and T."""
    return bytes(sequence.translate(_PLAIN))


def reverse_complement(plain: bytes) -> bytes:
    return plain.translate(_COMPLEMENT)[::-1]


def _headers_and_letters(path: Path) -> Iterator[str | bytes]:
    header: bytes | None = None
    with open_bytes(path) as stream, closing(read_ahead(stream)) as pieces:
        for piece in pieces:
            done = 0
            while done < len(piece):
                if header is None:
                    mark = piece.find(b">", done)
                    yield piece[done:] if mark < 0 else piece[done:mark]
                    header, done = (None, len(piece)) if mark < 0 else (b"", mark + 1)
                elif line_end := _LINE_END.search(piece, done):
                    yield (header + piece[done : line_end.start()]).decode(errors="replace")
                    header, done = None, line_end.end()
                else:
                    header, done = (header + piece[done:])[:MAX_HEADER_BYTES], len(piece)
    if header is not None:
        yield header.decode(errors="replace")


def _letters(text: bytes, path: Path, contig: str, done: int) -> bytes:
    """Anything else that was taken for a base would move every later position."""
    text = text.removesuffix(codecs.BOM_UTF8)  # It opens the next of several joined files.
    letters = text.translate(_ZERO_UNLESS_DNA, _WHITESPACE)
    if (wrong := letters.find(0)) >= 0:
        found = text.translate(None, _WHITESPACE)[wrong:].decode(errors="replace")[0]
        raise InputError(
            f"{path}: found {found!r} after base {done + wrong} of {contig}, which is no letter of DNA. "
            "FASTA holds '>' lines and sequence only: remove remarks, numbers and quotes."
        )
    return letters


def read_contigs(path: Path, wanted: Container[str] | None = None) -> Iterator[tuple[str, bytearray]]:
    """Each contig's name and letters as written."""
    name, letters, seen = "", bytearray(), set()
    for item in _headers_and_letters(path):
        if isinstance(item, str):
            if name and (wanted is None or name in wanted):
                yield name, letters
                letters = bytearray()
            name = next(iter(item.split()), "")
            if not name or name in seen:
                raise InputError(f"{path}: every contig needs a name of its own, but one is called {name!r}.")
            seen.add(name)
        elif not name:
            if item.removeprefix(codecs.BOM_UTF8).strip():
                raise InputError(f"{path}: this is not FASTA, which starts with a '>' line, in UTF-8.")
        elif wanted is None or name in wanted:
            letters += _letters(item, path, name, len(letters))
    if not name:
        raise InputError(f"{path}: the FASTA file holds no contig.")
    if wanted is None or name in wanted:
        yield name, letters


def template_contigs(
    path: Path, template: Template, wanted: set[str] | None = None
) -> Iterator[tuple[str, bytearray]]:
    """The template's contigs, or those of them that are `wanted`, in the genome's order."""
    missing = set(template.contigs if wanted is None else wanted)
    if not missing:
        return
    for name, letters in read_contigs(path, frozenset(missing)):
        if (end := template.ends[template.contig_rows[name]].max()) > len(letters):
            raise InputError(f"{path}: {name} has {len(letters)} bases, but the template reaches {end}.")
        yield name, letters
        missing.remove(name)
        if not missing:
            return
    raise InputError(f"{path}: it lacks {len(missing)} of the template's contigs, such as {min(missing)}.")


class FastaWriter:
    """Writes contigs to a stream, and keeps the lines of their `.fai` index."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._written = stream, 0
        self.index: list[str] = []

    def write(self, name: str, letters: bytes | bytearray) -> None:
        self._written += self._stream.write(f">{name}\n".encode())
        self.index.append(f"{name}\t{len(letters)}\t{self._written}\t{LINE_BASES}\t{LINE_BASES + 1}\n")
        for start in range(0, len(letters), LINE_BASES << 14):
            piece = letters[start : start + (LINE_BASES << 14)]
            lines = [piece[at : at + LINE_BASES] for at in range(0, len(piece), LINE_BASES)]
            self._written += self._stream.write(b"\n".join(lines) + b"\n")
