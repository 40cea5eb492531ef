"""Side-by-side timings and simulations. Run one with `python -m benchmarks.NAME`."""
