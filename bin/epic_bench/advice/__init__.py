"""The likely causes of a poor score, by the evidence of the genome or of a truth."""
