"""What the rules call. Each module's `run` reads inputs, calls the layers below and writes outputs.

A stage runs in the results folder, takes its job's wildcards and settings as arguments, and
returns what its receipt should record.
"""
