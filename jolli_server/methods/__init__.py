"""The registry: every module here declares methods with `registry.method`."""
