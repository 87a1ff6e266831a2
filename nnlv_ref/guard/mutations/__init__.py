"""Mutations: small edits to the oracle's text, each of which gives it one mistake or one other convention.

`catalogue` reads them from the text files in this folder, and `mutant` runs the oracle with some applied.
"""
