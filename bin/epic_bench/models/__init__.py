"""Things that predict from sequence: a Python function, an ONNX file, k-mers, and ensembles of them."""
