FROM python:3.11-slim
WORKDIR /app
COPY auth.log /app/auth.log
COPY expected.bak /app/.old/expected.bak
