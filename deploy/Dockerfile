# From the project's folder: docker build -f deploy/Dockerfile -t wolfeel .
FROM python:3.12-slim-bookworm AS build
WORKDIR /source
COPY . .
# WhatsApp refuses a client after about four months, so that one package is always the newest.
# hadolint ignore=DL3013
RUN python -m venv /opt/wolfeel \
    && /opt/wolfeel/bin/pip install --no-cache-dir --constraint constraints.txt '.[browser]' uv \
    && /opt/wolfeel/bin/pip install --no-cache-dir --upgrade neonize

# Debian's own Node is too old for many MCP servers.
FROM node:24-bookworm-slim AS node

FROM python:3.12-slim-bookworm
# The fonts are for PDFs and charts, git is for the shell, libatomic1 is for Node, and tini reaps orphaned processes.
# Add others, such as ffmpeg or libreoffice-writer, with --build-arg PACKAGES="...".
ARG PACKAGES=""
# Debian keeps only its newest security update of a package, so a pinned version would soon be gone.
# hadolint ignore=DL3008,SC2086
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        chromium fonts-noto-core git libatomic1 libgomp1 tini $PACKAGES \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data/cache/home --no-create-home wolfeel \
    && install --directory --owner 10001 --group 10001 --mode 0700 /data /data/cache /data/cache/home
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx
COPY --from=build /opt/wolfeel /opt/wolfeel
# HOME is in the volume, so that what npx and uvx fetch outlives a restart and takes no memory.
ENV PATH=/opt/wolfeel/bin:$PATH WOLFEEL_HOME=/data HOME=/data/cache/home XDG_CACHE_HOME=/data/cache/programs
# Chromium's sandbox needs user namespaces, which Docker's default system call filter refuses.
ENV BROWSER_SANDBOX=no
USER 10001:10001
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=60s --timeout=15s --start-period=30s CMD ["wolfeel", "doctor", "--health"]
ENTRYPOINT ["tini", "--", "wolfeel"]
CMD ["serve"]
