"""The outside world as typed records. No SQL, no model, no import of healthcheck."""
