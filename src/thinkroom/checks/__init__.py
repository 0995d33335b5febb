"""What hand-offs lose: steps, meaning and findings. Items and their scoring; the calls are made in workflows."""
