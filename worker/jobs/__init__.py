"""Code shared by the bot and the workers: job schemas, the job store and Redis connections."""
