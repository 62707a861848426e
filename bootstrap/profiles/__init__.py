"""Reading, merging and validating profiles and answers."""
