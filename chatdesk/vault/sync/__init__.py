"""Keeping the vault in a folder that another program syncs. Merging needs no code here: it is how logs are read."""
