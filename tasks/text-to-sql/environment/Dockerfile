# The agent can read everything in this image, so keep the tests and the solution out of it.
FROM python:3.11-slim

WORKDIR /app
COPY schema.sql sample.sql /app/
RUN cat schema.sql sample.sql \
    | python -c "import sqlite3, sys; sqlite3.connect('sample.db').executescript(sys.stdin.read())" \
    && rm sample.sql
