FROM python:3.11-slim

WORKDIR /app
COPY shipper.py /app/shipper.py
