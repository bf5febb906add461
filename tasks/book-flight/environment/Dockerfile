# The agent can read everything in this image, so keep the tests and the solution out of it.
FROM python:3.11-slim

WORKDIR /app
COPY airline.py /usr/local/bin/airline
COPY seed.sql /app/seed.sql
RUN python -c "import sqlite3; sqlite3.connect('airline.db').executescript(open('seed.sql').read())" \
    && rm seed.sql \
    && chmod +x /usr/local/bin/airline
