"""Carries what the collectors read into the store."""
