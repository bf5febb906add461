FROM python:3.11-slim
WORKDIR /app
COPY trains.csv /app/trains.csv
