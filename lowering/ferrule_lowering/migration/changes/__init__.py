"""The changes to traces and decompositions since unversioned text, one topic per file.

Every module here is imported, and registers its entries with `migration.entries`.
"""
