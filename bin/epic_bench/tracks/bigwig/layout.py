"""The parts of a bigWig file, in the notation of `struct` and without a byte order.

A file holds a header, a tree of its contigs, and compressed sections of rows with a tree that indexes them.
Each zoom level then holds summaries of the rows, with an index of its own.
"""

LITTLE_ENDIAN_MAGIC = bytes.fromhex("26fc8f88")
BIG_ENDIAN_MAGIC = bytes.fromhex("888ffc26")
BYTE_ORDERS = {LITTLE_ENDIAN_MAGIC: "<", BIG_ENDIAN_MAGIC: ">"}
CONTIGS_MAGIC = 0x78CA8C91
INDEX_MAGIC = 0x2468ACE0

# The magic, the version and the count of zoom levels; the offsets of the contigs, the rows, the index and the
# summary of all rows; and the largest size of an inflated block, which is 0 if none is compressed.
HEADER = "4sHHQQQ12xQI8x"
# The bases in a bin, and the offsets of the level's summaries and of their index.
ZOOM_HEADER = "I4xQQ"
# The bases that have a row; and their lowest value, highest value, sum and sum of squares.
TOTAL_SUMMARY = "Q4d"

# The magic, the most items in a node, the byte sizes of a name and of a `CONTIG`, and the count of contigs.
CONTIGS_HEADER = "IIIIQ8x"
# What follows a contig's name: its number and its length.
CONTIG = "II"

# The magic, the most items in a node, the count of blocks, the `BOUNDS` around all blocks, the offset where
# the blocks end, and the number of blocks for each item of a leaf.
INDEX_HEADER = "IIQ16sQI4x"
# The first contig and base of a block, and its last contig and base.
BOUNDS = "IIII"
# A block's offset and size.
BLOCK_PLACE = "QQ"

# Whether a node of either tree is a leaf, and the count of its items.
NODE_HEADER = "?xH"
# What follows the key in a node that is no leaf: the offset of a child.
CHILD = "Q"

# The contig's number, the start and the end of all rows, a step, a span, the kind, and the count of rows.
SECTION_HEADER = "IIIIIBxH"
BEDGRAPH_KIND = 1
VARIABLE_STEP_KIND = 2
FIXED_STEP_KIND = 3
# The fields of a row in each kind of section, as NumPy spells them.
ROW_FIELDS = {
    BEDGRAPH_KIND: [("start", "u4"), ("end", "u4"), ("value", "f4")],
    VARIABLE_STEP_KIND: [("start", "u4"), ("value", "f4")],
    FIXED_STEP_KIND: [("value", "f4")],
}
