"""The `audit` command: is delegating paying off in these logs?"""
