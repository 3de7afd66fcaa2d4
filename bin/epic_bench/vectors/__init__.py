"""Files and arrays that hold one value for each position, in template order."""
