"""The handler API: `HandlerContext` with its records, events, timers, jobs and outbox."""
