"""Whole programs and schedules, as MLIR text."""
