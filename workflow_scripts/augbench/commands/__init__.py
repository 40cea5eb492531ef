"""The commands that go from file to file, a module each."""
