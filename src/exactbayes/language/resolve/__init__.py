"""Resolves names, turning statements into the core. This is the last pass that sees syntax."""
