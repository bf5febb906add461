FROM python:3.12-slim
WORKDIR /app
COPY trains.csv /app/trains.csv
