"""`profile test`: a new member's first day, rehearsed under the tester's own account."""
