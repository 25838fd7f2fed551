"""Slots: which words of a command fill them, and what those words stand for."""
