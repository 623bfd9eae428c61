"""Divide-and-conquer translation (Kano, Sudoh and Nakamura, 2021)."""
