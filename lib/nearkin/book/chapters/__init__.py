"""The claims and drawings that belong to one chapter, in a module for each."""
