"""What each verb of a `Learner` does to its store."""
