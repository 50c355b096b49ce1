"""A turn from prompt to saved reply, the context it is sent with, and compression."""
