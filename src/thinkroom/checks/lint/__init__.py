"""Expressions in prompts whose referent can shift between the stages of a pipeline. No model is needed."""
