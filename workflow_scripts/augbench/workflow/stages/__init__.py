"""What the rules call. Each module's `run` reads inputs, calls the layers below and writes outputs.

A stage runs in the results folder. It takes its job's `Files`, which read only what the rule
declares, and its spec's settings. It returns what its receipt should record.
"""
