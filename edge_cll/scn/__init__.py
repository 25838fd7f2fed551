"""Lifelong learning in a fixed memory, in numpy (SCN, Liu et al. 2023)."""
