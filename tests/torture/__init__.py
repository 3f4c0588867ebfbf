"""Tries to make a server lose or double a record. docs/torture.md describes the run."""
