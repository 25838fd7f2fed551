"""A learner as files for apps. export/README.md describes the format."""
