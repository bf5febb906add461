"""The cache's folder: who may read it, what in it is in use, and room for work in progress."""
