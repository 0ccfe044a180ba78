"""The working behind an answer, as steps made from the numbers that produced it."""
