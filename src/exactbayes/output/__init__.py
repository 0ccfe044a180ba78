"""Answers and networks as text: for people, and for other tools."""
