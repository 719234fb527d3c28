"""The parts of `trotline servers`."""
