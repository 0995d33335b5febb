"""The laws of agent trees (He, arXiv 2609.17464), their constants, and the fit of a retention curve.

A *finding* is one tool result, file or fact. An agent is handed *items*, which are findings or its subagents' reports,
and passes up one summary. A tree's *yield* is the number of findings expected to reach its root, and its *integrity* is
the share of the result that wrong items leave unspoilt.

Equation numbers are the paper's, and docs/methods.md marks what is ours. The package does no I/O.
"""
