# Put C2T_BOT_TOKEN in .env, then: docker compose up -d --build --scale worker=2
name: collocation2text

x-service: &service
  restart: unless-stopped
  init: true
  stop_grace_period: 15s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-app: &app
  <<: *service
  build: .
  depends_on:
    redis:
      condition: service_healthy
  healthcheck:
    # The file is touched only while the process's loops turn and Redis answers.
    test: ["CMD-SHELL", "find /tmp/alive -mmin -1 | grep -q ."]
    interval: 20s
    start_period: 60s

services:
  redis:
    <<: *service
    image: redis:8-alpine
    user: redis
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --save, "", --aof-use-rdb-preamble, "no"]
    volumes:
      - redis:/data
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s

  bot:
    <<: *app
    command: [c2t-bot]
    env_file:
      - path: .env
        required: false
    environment:
      C2T_BOT_TOKEN: ${C2T_BOT_TOKEN:-}
      C2T_REDIS_URL: redis://redis:6379
      C2T_WEBHOOK_HOST: 0.0.0.0
      C2T_HEALTH_FILE: /tmp/alive
      C2T_DATA_DIR: /data
    volumes:
      # Where `c2t-bot restore` keeps the data that it replaces.
      - bot:/data

  worker:
    <<: *app
    command: [c2t-worker]
    # Named one by one, so that the bot's token never reaches a worker.
    environment:
      C2T_REDIS_URL: redis://redis:6379
      C2T_LANGUAGES:
      C2T_MODELS:
      C2T_RU_LM:
      C2T_RU_MLM:
      C2T_EN_LM:
      C2T_EN_MLM:
      C2T_LLM_BASE_URL:
      C2T_LLM_MODEL:
      C2T_LLM_API_KEY:
      C2T_LLM_TIMEOUT:
      C2T_LLM_CONCURRENCY:
      C2T_DEVICE:
      C2T_PRECISION:
      C2T_BATCH:
      C2T_CACHE_TOKENS:
      C2T_WHOLE_TEXT:
      C2T_CUDA_GRAPHS:
      C2T_LEASE_SECONDS:
      C2T_WORKER_NICE:
      HF_TOKEN:
      HF_ENDPOINT:
      HF_HUB_OFFLINE:
      HF_HUB_DISABLE_XET:
      HF_HUB_ETAG_TIMEOUT:
      HF_HUB_DOWNLOAD_TIMEOUT:
      HTTPS_PROXY:
      HTTP_PROXY:
      ALL_PROXY:
      NO_PROXY:
      https_proxy:
      http_proxy:
      all_proxy:
      no_proxy:
    volumes:
      - models:/models

volumes:
  redis:
  bot:
  models:
