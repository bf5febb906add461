"""Results as HTML, as terminal text and as JSON. Whatever a task or an agent wrote stays text."""
