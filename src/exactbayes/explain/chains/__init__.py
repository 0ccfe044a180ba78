"""The working for a chain with no last step: its matrix, and the equations that it gives."""
