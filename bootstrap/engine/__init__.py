"""Observing, planning, applying and taking back."""
