"""Files of examples, in and out."""
