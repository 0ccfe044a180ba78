"""From the text of a model to its network: syntax, expand, resolve, compiler."""
