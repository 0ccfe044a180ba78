"""Text to statements, each with its span."""
