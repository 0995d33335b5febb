"""What hand-offs lose: steps, meaning and findings. Each check has its items, command, result and page."""
