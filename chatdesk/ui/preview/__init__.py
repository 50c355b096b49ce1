"""The panel beside the chat: the open chat in tabs, a look at another, or an attachment."""
