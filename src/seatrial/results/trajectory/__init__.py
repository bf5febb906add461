"""What an agent saw, said and did, as records and as ATIF files."""
