FROM python:3.11-slim
WORKDIR /app
COPY expenses.csv /app/expenses.csv
