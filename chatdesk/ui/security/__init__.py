"""Unlocking, the ways in, backups and the check."""
