"""The grammars, installed as `exactbayes.grammar`."""
