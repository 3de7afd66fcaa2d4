"""Writes a bigWig's two kinds of tree: that of its contigs, and the index of a series of blocks."""

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import IO, NamedTuple

from isal import isal_zlib

from epic_bench.scoring.cores import on_threads
from epic_bench.tracks.bigwig import layout

NODE_ITEMS = 256

_BLOCKS_FOR_A_THREAD = 64
_COMPRESSION_LEVEL = 1
_HALF_OF_BOUNDS = struct.calcsize("<" + layout.BOUNDS) // 2


class DataBlock(NamedTuple):
    """Rows or their summaries. `bounds` has the first contig and base, and the last contig and base."""

    bounds: tuple[int, int, int, int]
    content: bytes


class _Item(NamedTuple):
    """An entry of a tree's node. In an inner node, `value` is the file offset of a child."""

    key: bytes
    value: bytes


def packed(fields: str, *values: object) -> bytes:
    """The values as little-endian bytes, in the `struct` format `fields`."""
    return struct.pack("<" + fields, *values)


def write_contigs(file: IO[bytes], lengths: Mapping[str, int]) -> None:
    """Writes the tree of contigs, which numbers them in the order of their names."""
    name_size = max(len(name.encode()) for name in lengths)
    leaves = [
        _Item(name.encode().ljust(name_size, b"\0"), packed(layout.CONTIG, number, lengths[name]))
        for number, name in enumerate(sorted(lengths))
    ]
    node_items = min(NODE_ITEMS, len(leaves))
    value_size = len(leaves[0].value)
    file.write(
        packed(layout.CONTIGS_HEADER, layout.CONTIGS_MAGIC, node_items, name_size, value_size, len(leaves))
    )
    _write_tree(file, leaves, key_of=lambda items: items[0].key)


def write_indexed(file: IO[bytes], blocks: Iterator[DataBlock]) -> tuple[int, int]:
    """Writes the compressed blocks and then their index. Returns the block count and the index's offset."""
    batches = iter(lambda: list(islice(blocks, _BLOCKS_FOR_A_THREAD)), [])
    leaves = []
    for batch in on_threads(_compressed, batches):
        for bounds, content in batch:
            place = packed(layout.BLOCK_PLACE, file.tell(), len(content))
            leaves.append(_Item(packed(layout.BOUNDS, *bounds), place))
            file.write(content)

    index_at = file.tell()
    all_bounds = _bounds_around(leaves)
    file.write(
        packed(layout.INDEX_HEADER, layout.INDEX_MAGIC, NODE_ITEMS, len(leaves), all_bounds, index_at, 1)
    )
    _write_tree(file, leaves, key_of=_bounds_around)
    return len(leaves), index_at


def _compressed(blocks: list[DataBlock]) -> list[DataBlock]:
    return [DataBlock(bounds, isal_zlib.compress(content, _COMPRESSION_LEVEL)) for bounds, content in blocks]


def _bounds_around(items: Sequence[_Item]) -> bytes:
    """The packed bounds from the start of the first item's block to the end of the last one's."""
    return items[0].key[:_HALF_OF_BOUNDS] + items[-1].key[_HALF_OF_BOUNDS:]


def _write_tree(file: IO[bytes], leaves: list[_Item], key_of: Callable[[Sequence[_Item]], bytes]) -> None:
    """Writes a tree over the `leaves`, level by level from the root. `key_of` gives the key of a node.

    In that order, the n-th item of the inner nodes points to the n-th node after the root. So every child's
    offset follows from the sizes of the nodes before it.
    """
    levels = [_as_nodes(leaves)]
    while len(levels[0]) > 1:
        parents = [_Item(key_of(node), packed(layout.CHILD, 0)) for node in levels[0]]
        levels.insert(0, _as_nodes(parents))
    *upper_levels, leaf_level = levels

    sizes = [_node_size(node) for level in levels for node in level]
    offsets = list(accumulate(sizes, initial=file.tell()))
    child_offsets = iter(offsets[1:])
    for level in upper_levels:
        for node in level:
            file.write(packed(layout.NODE_HEADER, False, len(node)))
            file.writelines(item.key + packed(layout.CHILD, next(child_offsets)) for item in node)
    for node in leaf_level:
        file.write(packed(layout.NODE_HEADER, True, len(node)))
        file.writelines(item.key + item.value for item in node)


def _as_nodes(items: list[_Item]) -> list[list[_Item]]:
    """The items in lists of at most `NODE_ITEMS`, one list for each node."""
    return [items[first : first + NODE_ITEMS] for first in range(0, len(items), NODE_ITEMS)]


def _node_size(node: list[_Item]) -> int:
    """The number of bytes that a node takes in the file."""
    item_size = len(node[0].key) + len(node[0].value)
    return struct.calcsize("<" + layout.NODE_HEADER) + len(node) * item_size
