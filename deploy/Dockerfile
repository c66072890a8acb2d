# From the project's folder: docker build -f deploy/Dockerfile -t wolfeel .
FROM python:3.12-slim-bookworm AS build
WORKDIR /source
COPY . .
# WhatsApp refuses a client after about four months, so that one package is always the newest.
# hadolint ignore=DL3013
RUN python -m venv /opt/wolfeel \
    && /opt/wolfeel/bin/pip install --no-cache-dir --constraint constraints.txt . \
    && /opt/wolfeel/bin/pip install --no-cache-dir --upgrade neonize

FROM python:3.12-slim-bookworm
# The fonts are for PDFs and charts, git is for the shell, and tini reaps orphaned processes.
# Add others, such as ffmpeg or libreoffice-writer, with --build-arg PACKAGES="...".
ARG PACKAGES=""
# Debian keeps only its newest security update of a package, so a pinned version would soon be gone.
# hadolint ignore=DL3008,SC2086
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-core git libgomp1 tini $PACKAGES \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /tmp/home --no-create-home wolfeel \
    && install --directory --owner 10001 --group 10001 --mode 0700 /data
COPY --from=build /opt/wolfeel /opt/wolfeel
ENV PATH=/opt/wolfeel/bin:$PATH WOLFEEL_HOME=/data XDG_CACHE_HOME=/data/cache/programs
USER 10001:10001
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=60s --timeout=15s --start-period=30s CMD ["wolfeel", "doctor", "--health"]
ENTRYPOINT ["tini", "--", "wolfeel"]
CMD ["serve"]
