"""The conversation as it is read: only what is in view is ever laid out."""
