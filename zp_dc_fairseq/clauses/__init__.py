"""Divide-and-conquer translation (Kano, Sudoh and Nakamura)."""
