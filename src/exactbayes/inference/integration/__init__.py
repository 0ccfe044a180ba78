"""Variable elimination where some variables are real, or are counts with no upper end."""
