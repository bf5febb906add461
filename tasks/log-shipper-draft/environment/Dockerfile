FROM python:3.12-slim

WORKDIR /app
COPY shipper.py /app/shipper.py
