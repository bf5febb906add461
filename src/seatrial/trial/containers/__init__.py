"""The images and containers in which a job's trials run."""
