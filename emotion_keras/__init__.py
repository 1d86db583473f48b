"""Tell which emotions a short text expresses."""

__version__ = "0.1.0"
