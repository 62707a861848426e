"""Sending a folder of the laptop's to the host, for a project or for a build."""
