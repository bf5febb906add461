# The tour and the course, where there is neither Docker nor namespaces. See docs/engines.md.
# The context is the repository's root. Slow steps come first, and see only the files they need.
FROM python:3.11-slim-bookworm AS base
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

# Only a change to these lists, and no other edit of pyproject.toml, installs packages again.
FROM base AS lists
COPY pyproject.toml binder/requirements.py /
RUN python /requirements.py

FROM base AS wheel
COPY --from=lists /build.txt /
COPY constraints.txt /
RUN pip install --quiet --requirement /build.txt --constraint /constraints.txt
WORKDIR /source
COPY frontend/package.json frontend/package-lock.json frontend/.npmrc frontend/
RUN cd frontend && NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt npm ci
COPY frontend frontend
RUN cd frontend && npm run build
COPY . .
RUN SKIP_JUPYTER_BUILDER=1 pip wheel --quiet --no-deps --no-build-isolation --wheel-dir /wheel .

FROM base
ARG NB_USER=jovyan
ARG NB_UID=1000
ENV USER=${NB_USER} NB_UID=${NB_UID} HOME=/home/${NB_USER}
RUN useradd --create-home --shell /bin/bash --uid "${NB_UID}" "${NB_USER}" \
    && install --directory --owner "${NB_UID}" /opt/student

# The student's Python is theirs to change. Trials start from the one in /usr/local, which is root's.
COPY --from=lists /run.txt /opt/
COPY constraints.txt /opt/
USER ${NB_UID}
RUN python -m venv /opt/student \
    && /opt/student/bin/pip install --quiet --constraint /opt/constraints.txt \
        --requirement /opt/run.txt notebook
USER root

# What the tasks' Dockerfiles install, so that they build with no network.
COPY binder/wheels.txt /opt/
RUN pip download --quiet --requirement /opt/wheels.txt --dest /opt/wheels

# Opt in to the inplace engine, and give it its folders.
RUN install --directory --owner "${NB_UID}" /app /tests /solution /logs /trial \
    && touch /etc/seatrial-inplace
ENV PATH=/opt/student/bin:${PATH} PIP_FIND_LINKS=/opt/wheels SEATRIAL_ENGINE=inplace

COPY --from=wheel /wheel /opt/seatrial
USER ${NB_UID}
RUN pip install --quiet --no-deps /opt/seatrial/*.whl
COPY --chown=${NB_UID}:${NB_UID} notebooks ${HOME}/notebooks
COPY --chown=${NB_UID}:${NB_UID} tasks ${HOME}/tasks
COPY --chown=${NB_UID}:${NB_UID} docs ${HOME}/docs
WORKDIR ${HOME}
CMD ["seatrial", "lab", "--ip=0.0.0.0", "--no-browser"]
