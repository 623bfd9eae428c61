"""All that knows a fairseq version."""
