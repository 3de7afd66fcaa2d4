"""Writing scores out: as a submission, a vector of counts, or tracks for a genome browser."""
