"""The reader: a job's pages, served to one script in a notebook, in Lab or in an offline file."""
