"""The public derivative transforms, and the passes that keep them correct at singular points."""
