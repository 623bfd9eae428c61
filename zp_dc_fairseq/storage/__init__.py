"""Files that are whole or absent, and the caches built on them."""
