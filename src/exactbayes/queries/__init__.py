"""A query and a network to an answer. Nothing here prints."""
