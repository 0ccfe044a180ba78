"""Exact numbers of every kind, and mathematics as data that can be printed."""
