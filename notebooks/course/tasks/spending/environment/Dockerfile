FROM python:3.12-slim
WORKDIR /app
COPY expenses.csv /app/expenses.csv
