"""A learner as files for apps. docs/bundle.md describes the format."""
