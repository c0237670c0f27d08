"""The Valkey server and worker that `c2t-bot` runs as children if C2T_REDIS_URL is unset."""
