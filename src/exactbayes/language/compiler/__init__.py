"""Statements to a network: declarations, structure and estimation."""
