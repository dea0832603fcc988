"""One form for tree ensembles, a reader for each library, and the kernels."""
