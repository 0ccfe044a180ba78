"""Exact numbers beyond the fractions: formulas, algebraic roots and closed forms."""
