"""Verdicts from a language model, on a sample and within a budget."""
