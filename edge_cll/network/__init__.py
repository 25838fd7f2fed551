"""The encoder as data: its weights, the folders they come from and the graph made of them."""
