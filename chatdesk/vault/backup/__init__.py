"""Backups: one encrypted file with everything in a vault, and merging one back in."""
