"""The backend behind every jolli surface."""

__version__ = "0.1.0"
