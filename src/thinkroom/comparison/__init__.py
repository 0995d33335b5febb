"""The `compare` command: arms, and the sequential trial between them."""
