"""Activations, weights, features and determinants."""
