"""The way to every model: the window, prices, spending, retries and the ledger. Start reading at `gate.py`.

`Connection`, `Ledger`, `Flights` and `SpendLimit` last as long as the runtime that owns them. `Gate`, `ModelCaller`,
`ReplyValidator` and `Batches` serve one command or request, so that its warnings and failures end with it.
"""
