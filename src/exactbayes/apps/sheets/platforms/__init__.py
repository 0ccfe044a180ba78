"""A sheet as a quiz for a learning platform: Moodle or Canvas."""
