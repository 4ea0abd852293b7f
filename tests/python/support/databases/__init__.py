"""PyTorch's own databases of operations, modules and optimisers, run inside `reproducible()`."""
