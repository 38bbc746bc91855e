"""Assembles the application. Only this package imports the exporters."""
