"""The derivatives that users call, and what keeps them right at singular points."""
