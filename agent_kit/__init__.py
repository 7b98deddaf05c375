"""What two or more of Tieout's packages need. Internal: the public API is `tieout.__all__`."""

__version__ = "0.1.0"
