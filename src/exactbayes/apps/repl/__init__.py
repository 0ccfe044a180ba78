"""An editable model, and the prompt that edits and asks it."""
