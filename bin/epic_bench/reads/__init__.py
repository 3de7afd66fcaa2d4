"""Counting a lab's reads (BAM, tracks, HOMER tags), and checking that the counts are of RNA 5' ends."""
