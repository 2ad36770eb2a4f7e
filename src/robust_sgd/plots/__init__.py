"""Figures, drawn from tidy tables alone."""
