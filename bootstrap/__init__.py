"""labstrap: a lab's onboarding wiki page, as a program."""

__version__ = "0.1.0"
