# Build from the repository's root: docker build -f infra/Dockerfile -t pagetide .
# This one has a compiler, for the kernel.
FROM python:3.11-bookworm AS build
WORKDIR /src
COPY pyproject.toml constraints.txt hatch_build.py README.md ./
COPY streams streams
RUN python -m venv /opt/pagetide \
    && /opt/pagetide/bin/pip install --no-cache-dir -c constraints.txt '.[browser,report]'

FROM python:3.11-slim-bookworm AS base
RUN useradd --uid 10001 --no-create-home pagetide \
    && install -d -o pagetide /var/lib/pagetide /var/lib/pictures
COPY --from=build /opt/pagetide /opt/pagetide
ENV PATH=/opt/pagetide/bin:$PATH

# With --target browser: Playwright's server, which starts a Chromium for each fetcher.
FROM base AS browser
ENV PLAYWRIGHT_BROWSERS_PATH=/opt/browsers HOME=/tmp
RUN playwright install --with-deps --only-shell chromium
USER 10001
ENTRYPOINT ["playwright", "run-server"]

FROM base
USER 10001
WORKDIR /var/lib/pagetide
ENTRYPOINT ["pagetide"]
CMD ["worker", "--host", "0.0.0.0", "--data", "/var/lib/pagetide"]
