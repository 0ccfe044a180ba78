"""Real variables and counts with no upper end: their distributions, and arithmetic on them."""
