"""Modules that run inside Monty, in its subset of Python. Trotline reads them and never imports them."""
