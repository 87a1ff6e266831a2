"""Spec and data -> checks -> verdicts -> one result."""
