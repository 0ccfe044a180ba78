"""One evaluator for cells, events, `define` and the arithmetic on answers."""
