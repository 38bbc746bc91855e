"""Real servers for tests and benchmarks, each on loopback."""
