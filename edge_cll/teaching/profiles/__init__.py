"""Teach and edit a profile: one person's layer over a base that it never changes.

docs/layers.md has the rules, which the JavaScript and Java clients follow too.
"""
