"""Pruning and variable elimination, on factors. Nothing here knows any syntax."""
