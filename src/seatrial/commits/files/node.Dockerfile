# The agent can read everything in this image. It has the project before the fix, and no history.
FROM {{image}}

# Outside /app, so that the verifier uses its own packages, and not the agent's.
WORKDIR /opt/packages
COPY package*.json ./
RUN npm {{verb}} --force --no-audit --no-fund --no-update-notifier \
    && mkdir -p node_modules && mv node_modules /node_modules && rm -rf /root/.npm
ENV PATH=/node_modules/.bin:$PATH

WORKDIR /app
COPY repo/ /app/
RUN [ -e node_modules ] || ln -s /node_modules node_modules
