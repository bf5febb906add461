"""Work on the machines of a Dask cluster, which share no disk with the client.

`pool.Cluster` takes calls, and each gets a `worker.WorkerContext`. Dask is an extra, so nothing is
imported here.
"""
