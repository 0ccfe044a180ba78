"""Exact numbers beyond the fractions. Importing a module of this folder imports SymPy."""
