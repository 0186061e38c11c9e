# From the repository's root: docker build -f deploy/Dockerfile -t pilotage .
FROM python:3.12-slim AS build
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY protocols protocols
COPY clients clients
COPY service service
RUN python -m venv /opt/pilotage && /opt/pilotage/bin/pip install --no-cache-dir .

FROM python:3.12-slim
COPY --from=build /opt/pilotage /opt/pilotage
RUN useradd --uid 10001 --user-group pilotage && install -d -o pilotage -g pilotage /data /handover
USER 10001:10001
# Kernels are compiled for the processor that runs them, so on the first start and not here.
ENV PATH=/opt/pilotage/bin:$PATH \
    PILOTAGE_DATA_DIR=/data \
    PILOTAGE_CACHE=/data/cache
VOLUME /data
EXPOSE 8000 5555
HEALTHCHECK --interval=10s --timeout=5s --start-period=300s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/readyz', trust_env=False).raise_for_status()"]
CMD ["pilotage", "serve", "--http", "0.0.0.0:8000", "--stream", "tcp://0.0.0.0:5555"]
