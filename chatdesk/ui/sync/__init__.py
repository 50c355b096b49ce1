"""Settings > Sync."""
