"""Semi-supervised studies of students and texts with few labels."""

__version__ = "0.1.0"
