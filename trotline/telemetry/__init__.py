"""Metrics for each tool, and OpenTelemetry's spans and metrics for a collector that the user names."""
