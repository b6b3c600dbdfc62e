"""Compiled neighbor searches, the tie rules and threads."""
