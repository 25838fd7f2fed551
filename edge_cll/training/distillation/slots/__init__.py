"""Train the two heads behind commands: where each one starts, and what its words are like."""
