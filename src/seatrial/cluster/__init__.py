"""Work on the machines of a Dask cluster, which share no disk with the client."""
