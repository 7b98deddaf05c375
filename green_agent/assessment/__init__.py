"""Running attempts: one, and then a whole run of them."""
