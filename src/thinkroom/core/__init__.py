"""The shared nouns. Pure: nothing here reads, writes or calls a model."""
