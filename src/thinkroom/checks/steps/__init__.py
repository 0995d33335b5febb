"""How long a procedure a model can follow (Panda et al., arXiv 2605.00817)."""
