"""What a conversation is: messages, fields and the rules that merge them. No I/O."""
