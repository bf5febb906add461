# The agent can read everything in this image. It has the project before the fix, and no history.
FROM {{image}}

WORKDIR /app
COPY repo/ /app/
{{install}}