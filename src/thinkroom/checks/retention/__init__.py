"""How many findings survive a model's summary."""
