"""The `ledger` command: what each model has cost, and exports of the stored calls."""
