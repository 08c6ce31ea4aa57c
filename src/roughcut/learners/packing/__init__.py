"""Boolean Conversion (Chang): several small-valued attributes side by side in the bits of one integer."""

from roughcut.learners.packing.converter import BooleanConverter

__all__ = ["BooleanConverter"]
