"""From a table to a model, and from a model to predictions."""
