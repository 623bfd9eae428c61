"""Jobs that join several parts."""
