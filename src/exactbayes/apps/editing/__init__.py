"""What the REPL, the language server and the playground know of a text that is being written."""
