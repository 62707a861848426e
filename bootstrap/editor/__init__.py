"""`code` and `tunnel`: getting a place to work in, reaching it, and giving it back."""
