"""The `run` command: one strategy on every question of a file."""
