"""`adopt`: reading machines that are kept by hand, and writing a profile and a roster that describe them."""
