"""One immutable report, and its HTML, PDF, CSV and JSON."""
