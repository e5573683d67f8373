"""Runs, counts and times GPU kernels. The tests use the emulator too, so it needs only NumPy."""
