FROM python:3.12-slim
WORKDIR /app
COPY events.log /app/events.log
