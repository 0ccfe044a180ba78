"""A model and its queries with every name resolved. Nothing from here on knows syntax."""
