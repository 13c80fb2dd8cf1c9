"""Compares versions of an object by what they mean, however a server spells them.

`changeset` says what a plan changes. `differences` says whether a server holds what was expected.
"""
