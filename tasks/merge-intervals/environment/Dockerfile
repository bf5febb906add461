# The agent can read everything in this image, so keep the tests and the solution out of it.
FROM python:3.11-slim

WORKDIR /app
COPY intervals.py /app/intervals.py
