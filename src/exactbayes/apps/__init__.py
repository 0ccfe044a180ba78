"""The ways in: commands, the REPL, editors, sheets, pictures and Python."""
