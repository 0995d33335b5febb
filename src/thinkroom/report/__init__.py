"""Results as pages, for the terminal and for HTML."""
