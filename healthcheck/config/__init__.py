"""healthcheck.toml: each setting is declared once, with its default and its help."""
