"""chatdesk: chat with language models and keep the history encrypted."""

__version__ = "1.0.0"
