"""Reading images from a registry, by the OCI distribution protocol."""
