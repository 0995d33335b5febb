"""The `tree` command: how many tiers of agents, and how wide?"""
