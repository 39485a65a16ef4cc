"""The workloads. Each has a `measure` that takes a bench and yields figures."""
