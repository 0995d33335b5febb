"""Whether a judge resolves a shifting referent by what happened or by a label (Ekekezie, arXiv 2609.12162)."""
