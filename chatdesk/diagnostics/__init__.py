"""Finding out what is wrong: the log, the doctor's report and the self-test."""
