"""The embedded engine: Linux namespaces and overlayfs, with the host standing in for the image."""
