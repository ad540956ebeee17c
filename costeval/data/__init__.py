"""The way from the config's sources to validated parts. `flow.py` calls the steps in order."""
