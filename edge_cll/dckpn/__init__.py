"""Adaptation from a few examples, in numpy and without gradients (DCKPN, Zhang et al. 2023)."""
