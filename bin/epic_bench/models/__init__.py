"""Things that predict from sequence: a function, an ONNX file, k-mers."""
