"""The `audit` command: what did these logs cost, and what would save money?"""
