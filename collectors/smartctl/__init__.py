"""smartctl's output, JSON or text, to a reading or a named outcome. Nothing here runs it."""
