"""Declarations of the compiled module, by topic. `_polyak.pyi` gathers them."""
