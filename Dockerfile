FROM python:3.14-slim AS build
COPY --from=ghcr.io/astral-sh/uv:0.14 /uv /usr/local/bin/uv
ENV VIRTUAL_ENV=/opt/venv UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /source
RUN uv venv $VIRTUAL_ENV

# "cpu", or a CUDA build of torch such as "cu130".
ARG TORCH_BACKEND=cpu
COPY pyproject.toml README.md ./
RUN --mount=type=cache,target=/root/.cache/uv \
    uv pip install --torch-backend $TORCH_BACKEND -r pyproject.toml
COPY . .
RUN --mount=type=cache,target=/root/.cache/uv uv pip install --no-deps .


FROM python:3.14-slim
# On a GPU, Triton compiles its kernel launcher with a C compiler.
ARG TORCH_BACKEND=cpu
RUN if [ "$TORCH_BACKEND" != cpu ]; then \
        apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
        && rm -rf /var/lib/apt/lists/*; \
    fi
RUN useradd --create-home --uid 1000 c2t && install -d -o c2t /models /data
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HF_HOME=/models/hub \
    C2T_DATA_DIR=/models/data \
    C2T_HEALTH_FILE=/tmp/alive
USER 1000
WORKDIR /home/c2t

# The bot and the worker touch the file only while their loops turn and Redis answers.
HEALTHCHECK --interval=20s --start-period=60s CMD find "$C2T_HEALTH_FILE" -mmin -1 | grep -q .
CMD ["c2t-bot"]
