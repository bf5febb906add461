FROM python:3.12-slim
WORKDIR /app
COPY loans.csv /app/loans.csv
