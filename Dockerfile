# For use as a server. This file has never been built: see docs/install.md.
FROM python:3.11-slim-bookworm

# pedalboard's wheel needs libatomic.
RUN apt-get update && apt-get install -y --no-install-recommends libatomic1 \
    && rm -r /var/lib/apt/lists/*

WORKDIR /source
COPY requirements/dev.txt constraints.txt
RUN pip install --no-cache-dir --no-deps --index-url https://download.pytorch.org/whl/cpu \
    --constraint constraints.txt torch
COPY pyproject.toml README.md ./
COPY backend/voicebox backend/voicebox
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --create-home voicebox && install -d -o voicebox /data

USER voicebox
WORKDIR /data
VOLUME /data
ENV VOICEBOX_HOST=0.0.0.0 VOICEBOX_DATA_DIR=/data/library VOICEBOX_MODELS_DIR=/data/models \
    XDG_CACHE_HOME=/data/cache
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["voicebox-server"]
