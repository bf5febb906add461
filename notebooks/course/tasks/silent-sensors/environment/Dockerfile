FROM python:3.12-slim
WORKDIR /app
COPY readings.csv /app/readings.csv
