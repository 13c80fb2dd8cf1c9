# From the repository's root: docker build -f packaging/Dockerfile -t calwarden .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY adapters adapters
COPY guards guards
COPY server server
# cheroot is the web server for the Radicale of compose.yaml.
RUN python -m venv /opt/calwarden && /opt/calwarden/bin/pip install --no-cache-dir ".[postgres]" "radicale[cheroot]"

FROM python:3.11-slim
COPY --from=build /opt/calwarden /opt/calwarden
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home calwarden && install -d -m 700 -o calwarden /data
USER 10001
ENV PATH=/opt/calwarden/bin:$PATH CALWARDEN_STATE_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s --timeout=15s \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
CMD ["calwarden", "serve", "--http", "--host", "0.0.0.0", "--port", "8000"]
