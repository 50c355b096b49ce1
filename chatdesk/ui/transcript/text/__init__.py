"""Turning what was said into blocks to draw. No Qt, no HTML, and nothing that can load a resource."""
