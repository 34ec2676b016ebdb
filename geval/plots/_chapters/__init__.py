"""Figures that serve one chapter each."""
