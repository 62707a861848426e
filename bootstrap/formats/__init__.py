"""Pure parsers and renderers."""
