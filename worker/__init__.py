"""The job schemas, and the RQ worker that submits queued jobs to the inference engine."""
