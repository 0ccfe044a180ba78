"""The compiled form of a model: variables, conditionals, assumptions and losses."""
