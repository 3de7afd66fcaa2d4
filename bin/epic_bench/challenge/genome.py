"""FASTA, streamed a contig at a time: genomes come as plain gzip, which allows no random access.

*Letters* are a sequence as the file spells it. *Codes* are the indices of its bases in `ALPHABET`.
"""

import codecs
import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, TypeVar

import numpy as np
from numpy.typing import NDArray

from epic_bench.challenge.template import CHUNK_BASES, Template
from epic_bench.errors import InputError
from epic_bench.storage.streams import open_bytes, read_ahead

MAX_HEADER_BYTES = 1 << 16
LINE_BASES = 80
ALPHABET = "ACGTN"
N = ALPHABET.index("N")

_BASES_WRITTEN_AT_ONCE = LINE_BASES << 14
_WHITESPACE = b" \t\r\n"
_LINE_END = re.compile(rb"[\r\n]")
_IUPAC = b"ACGTNRYSWKMBDHVX-"

# Tables for `bytes.translate`.
_ZERO_UNLESS_DNA = bytes(byte if byte in _IUPAC + _IUPAC.lower() else 0 for byte in range(256))
_PLAIN = bytes(letter if letter in b"ACGT" else ord("N") for letter in bytes(range(256)).upper())
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
_CODES = bytes(ALPHABET.index(chr(letter)) for letter in _PLAIN)

T = TypeVar("T")


def base_codes(letters: bytes | bytearray, margin: int) -> NDArray[np.uint8]:
    """Each base's index in ACGTN, with `margin` Ns on either side. Any other letter is N."""
    codes = np.full(len(letters) + 2 * margin, N, np.uint8)
    for start in range(0, len(letters), CHUNK_BASES):
        piece = letters[start : start + CHUNK_BASES].translate(_CODES)
        first = margin + start
        codes[first : first + len(piece)] = np.frombuffer(piece, np.uint8)
    return codes


def plain_bases(sequence: bytes | bytearray) -> bytes:
    """The sequence in upper case, with N for every letter but A, C, G and T."""
    return bytes(sequence.translate(_PLAIN))


def reverse_complement(plain: bytes) -> bytes:
    """The reverse complement of a sequence of upper-case letters."""
    return plain.translate(_COMPLEMENT)[::-1]


def in_batches(contigs: Iterable[T], length_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Yields the contigs in order, in lists of one long contig or of short ones of `CHUNK_BASES` at most.

    The limit is on a list's total length. A call into NumPy costs as much as work on a thousand bases, so
    short scaffolds are handled together.
    """
    batch: list[T] = []
    bases = 0
    for contig in contigs:
        length = length_of(contig)
        if batch and bases + length > CHUNK_BASES:
            yield batch
            batch = []
            bases = 0
        batch.append(contig)
        bases += length
        # A long contig is handed on before the next one is read, so that memory never holds two.
        if bases >= CHUNK_BASES:
            yield batch
            batch = []
            bases = 0
    if batch:
        yield batch


def _headers_and_text(path: Path) -> Iterator[str | bytes]:
    """Yields each FASTA header as `str`, without its '>', and the text between headers as `bytes`.

    The text comes in pieces of any size, with its line ends.
    """
    # The part of a header that has been read, or None outside a header.
    header: bytes | None = None
    with open_bytes(path) as stream, closing(read_ahead(stream)) as pieces:
        for piece in pieces:
            done = 0
            while done < len(piece):
                if header is None:
                    mark = piece.find(b">", done)
                    if mark < 0:
                        yield piece[done:]
                        break
                    yield piece[done:mark]
                    header = b""
                    done = mark + 1
                    continue
                line_end = _LINE_END.search(piece, done)
                if line_end is None:
                    header = (header + piece[done:])[:MAX_HEADER_BYTES]
                    break
                yield (header + piece[done : line_end.start()]).decode(errors="replace")
                header = None
                done = line_end.end()
    if header is not None:
        yield header.decode(errors="replace")


def _dna_letters(text: bytes, path: Path, contig: str, bases_before: int) -> bytes:
    """The sequence text without white space. Raises for a character that is not a DNA letter.

    Such a character would shift all later coordinates. `bases_before` is the number of bases of `contig` that
    precede this text, for the message.
    """
    # Where FASTA files were concatenated, the next file's byte order mark comes just before its '>'.
    text = text.removesuffix(codecs.BOM_UTF8)
    letters = text.translate(_ZERO_UNLESS_DNA, _WHITESPACE)
    first_wrong = letters.find(0)
    if first_wrong >= 0:
        rest = text.translate(None, _WHITESPACE)[first_wrong:]
        character = rest.decode(errors="replace")[0]
        raise InputError(
            f"{path}: found {character!r} after base {bases_before + first_wrong} of {contig}, which is no "
            "letter of DNA. FASTA holds '>' lines and sequence only: remove remarks, numbers and quotes."
        )
    return letters


def _new_name(header: str, seen: Container[str], path: Path) -> str:
    """The contig's name, which is the header's first word. Raises if it is missing or already in `seen`."""
    words = header.split()
    name = words[0] if words else ""
    if not name or name in seen:
        raise InputError(f"{path}: every contig needs a name of its own, but one is called {name!r}.")
    return name


def read_contigs(path: Path, wanted: Container[str] | None = None) -> Iterator[tuple[str, bytearray]]:
    """The name and the letters of each contig of a FASTA file, or of those that are `wanted`."""
    seen: set[str] = set()
    name = ""
    is_wanted = False
    letters = bytearray()
    for item in _headers_and_text(path):
        if isinstance(item, str):
            if is_wanted:
                yield name, letters
                letters = bytearray()
            name = _new_name(item, seen, path)
            seen.add(name)
            is_wanted = wanted is None or name in wanted
        elif is_wanted:
            letters += _dna_letters(item, path, name, len(letters))
        elif not name and item.removeprefix(codecs.BOM_UTF8).strip():
            raise InputError(f"{path}: this is not FASTA, which starts with a '>' line, in UTF-8.")
    if not name:
        raise InputError(f"{path}: the FASTA file holds no contig.")
    if is_wanted:
        yield name, letters


def template_contigs(
    path: Path, template: Template, wanted: set[str] | None = None
) -> Iterator[tuple[str, bytearray]]:
    """Yields the name and letters of the template's contigs, or of the `wanted` ones, in the file's order.

    Raises if such a contig is missing from the FASTA file, or is too short for the template's intervals on
    it.
    """
    missing = set(template.contigs if wanted is None else wanted)
    if not missing:
        return
    for name, letters in read_contigs(path, frozenset(missing)):
        end = template.contig_ends[name]
        if end > len(letters):
            raise InputError(f"{path}: {name} has {len(letters)} bases, but the template reaches {end}.")
        yield name, letters
        missing.remove(name)
        if not missing:
            return
    raise InputError(f"{path}: it lacks {len(missing)} of the template's contigs, such as {min(missing)}.")


class FastaWriter:
    """Writes contigs to a stream as FASTA, and keeps the lines of their `.fai` file in `index`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._bytes_written = 0
        self.index: list[str] = []

    def write(self, name: str, letters: bytes | bytearray) -> None:
        """Writes one contig, in lines of `LINE_BASES` letters."""
        self._bytes_written += self._stream.write(f">{name}\n".encode())
        line_bytes = LINE_BASES + 1
        self.index.append(f"{name}\t{len(letters)}\t{self._bytes_written}\t{LINE_BASES}\t{line_bytes}\n")
        for start in range(0, len(letters), _BASES_WRITTEN_AT_ONCE):
            piece = letters[start : start + _BASES_WRITTEN_AT_ONCE]
            lines = [piece[at : at + LINE_BASES] for at in range(0, len(piece), LINE_BASES)]
            self._bytes_written += self._stream.write(b"\n".join(lines) + b"\n")
