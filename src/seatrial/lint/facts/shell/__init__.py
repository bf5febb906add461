"""Shell scripts: their structure, and what their commands do."""
