"""The laws of agent trees (He, arXiv 2609.17464), and the estimators of their constants. Pure."""
