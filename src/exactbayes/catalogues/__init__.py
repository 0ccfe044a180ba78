"""The translations, and the command that keeps them in step with the source."""
