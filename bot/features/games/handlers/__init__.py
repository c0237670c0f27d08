"""Handlers that convert updates, timers and job results into game events."""
