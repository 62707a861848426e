"""The commands. Only this package prompts or prints."""
