"""What some facts imply with no independence assumed: exact linear programs over joint tables."""
