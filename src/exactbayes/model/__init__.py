"""What a model is once it is read: its network, its expressions and its queries."""
