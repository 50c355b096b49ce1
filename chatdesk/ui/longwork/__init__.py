"""Long conversations in the window: the context meter, compression, briefs, memories, decisions and branches."""
