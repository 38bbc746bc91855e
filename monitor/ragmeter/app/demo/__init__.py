"""Made-up traffic, for the demo and for trying out dashboards."""
