"""Slow twins of the kernels, written from the definitions. They import nothing from the package."""
