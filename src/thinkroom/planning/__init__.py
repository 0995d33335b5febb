"""The `plan` command: probe, forecast, decide. Start reading at `command.py`."""
