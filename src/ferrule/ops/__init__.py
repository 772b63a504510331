"""The primitives, one family per file. They work on `Var`s, and neither promote nor broadcast."""
