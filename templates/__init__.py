"""Jinja templates and style sheets for the PDF, the mail and the dashboard."""
