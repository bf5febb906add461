"""What the host has of an image for which it stands in. `local` and `inplace` share it."""
