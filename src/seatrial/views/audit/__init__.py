"""An audit as a document, as JSON, and in a terminal."""
