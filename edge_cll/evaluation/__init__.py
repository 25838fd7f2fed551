"""How well a learner answers labelled sentences: the figures, and a page that shows them."""
