"""Dashboards and alert rules, from which the committed files are generated."""
