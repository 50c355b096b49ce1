"""Keys, sealed logs, attachments, the index, and the threads that own them."""
