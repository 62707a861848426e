"""What a setup relies on at its site, which only the site can change."""
