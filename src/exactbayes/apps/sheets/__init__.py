"""Problem sheets: a model file with its prose, posed with stated or drawn values."""
