"""What has changed in traces and decompositions since text had no version, one topic a file.

Every module here is imported, and registers its entries with `migration.entries`.
"""
