"""Answers and their working, as text, Markdown, LaTeX or JSON."""
