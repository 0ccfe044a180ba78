"""The Python interface, which the top of the package exports."""
