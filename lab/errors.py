class LabError(Exception):
    """The lab itself could not go on. This says nothing about the product."""
