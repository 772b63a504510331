"""The primitives, one family a file. They work on `Var`s, and neither promote nor broadcast."""
