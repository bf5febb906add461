"""The reference engine: Docker or Podman, through the Docker SDK."""
