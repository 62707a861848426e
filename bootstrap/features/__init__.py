"""Pure functions from answers and facts to resources."""
