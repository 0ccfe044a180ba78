"""The methods by which a book works out a probability, written as steps."""
