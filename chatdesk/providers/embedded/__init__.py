"""Models that chatdesk downloads and runs itself, with llama.cpp in a child process."""
