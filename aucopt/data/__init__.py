"""Tables: reading, parsing, splitting and encoding them."""
