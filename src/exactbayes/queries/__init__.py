"""A query and a network to a result. Nothing here words or prints it."""
