"""Each command, as a function from files and options to a plain result."""
