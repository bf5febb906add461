# The agent can read everything in this image, so keep the tests and the solution out of it.
FROM python:3.11-slim

WORKDIR /app
COPY keys.csv /app/keys.csv
COPY downloads.txt /app/downloads.txt
