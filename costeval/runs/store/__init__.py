"""Writing run folders, reading them back, and keeping each project's history."""
