"""`evaluate -o report.html`: a model's scores as one page, for a reader who knows no Bayes.

`study` holds what was scored, and `groups` counts the outcome by label. Each section has a module,
and `page` joins them.
"""
