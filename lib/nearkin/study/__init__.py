"""Data sets, users' tables, sweeps and comparisons."""
