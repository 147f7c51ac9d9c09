"""Schema, migrations and every SQL statement."""
