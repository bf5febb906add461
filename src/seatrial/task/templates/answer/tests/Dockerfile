FROM python:3.11-slim
RUN pip install --no-cache-dir pytest==8.4.2

# Harbor does not upload tests/ to a verifier that has its own image.
COPY . /tests
