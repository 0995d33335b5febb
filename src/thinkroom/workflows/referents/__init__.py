"""check referents: which judge reads "previous" as the task means it, and at what cost?"""
