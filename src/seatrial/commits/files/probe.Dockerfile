FROM {{image}}
{{variables}}
WORKDIR /app
COPY repo/ /app/
COPY probe/ /probe/
RUN bash /probe/install.sh
