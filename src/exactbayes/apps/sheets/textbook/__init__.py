"""The language's queries and statements, in the signs and the words of a textbook."""
