# The agent can read everything in this image. It has the project before the fix, and no history.
FROM {{image}}
{{variables}}
COPY requirements.txt /opt/requirements.txt
RUN pip install --no-cache-dir --no-deps -r /opt/requirements.txt \
    && python -c "import site; print('/app', file=open(site.getsitepackages()[0] + '/app.pth', 'w'))"

WORKDIR /app
COPY repo/ /app/
{{install}}