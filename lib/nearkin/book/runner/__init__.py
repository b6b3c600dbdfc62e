"""Executing chapters: checks, cores, the cache and the output folder."""
