"""A seeded, simulated fleet for the demo, tests and benchmarks. It proves no accuracy."""
