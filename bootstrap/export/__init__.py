"""A setup as an Ansible project that needs no labstrap."""
