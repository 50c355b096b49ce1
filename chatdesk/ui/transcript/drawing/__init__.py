"""Laying out and painting blocks. Text goes straight to QTextLayout, which knows no markup and loads nothing."""
