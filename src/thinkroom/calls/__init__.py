"""The one gate for every call: window, prices, spend, retries and the ledger."""
