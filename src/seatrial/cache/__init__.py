"""The cache's folder: who may read it, what in it is in use, and room for work in progress.

`owner.Owner` marks what a live process uses, `owner.scratch_folder` gives room, `usage.mark_used`
puts off a removal, and `limit.trim` removes.
"""
