"""Ingress: updates, job results and timer events are appended to one inbox and dispatched."""
