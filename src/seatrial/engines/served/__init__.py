"""What `local` and `inplace` share: a sandbox whose commands a server of ours starts."""
