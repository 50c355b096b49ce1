"""The list of chats, notebooks, the trash and search."""
