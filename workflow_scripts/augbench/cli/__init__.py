"""The command line: its commands, their options, and the start of a study."""
