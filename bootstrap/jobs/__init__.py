"""`run`, `job`, `queue`, `logs`, `cancel`, `shell` and `secret`."""
