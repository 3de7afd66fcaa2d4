"""Files that place values by contig and coordinate: BED, bedGraph, WIG, bigWig and GFF."""
