"""Bot runtime: startup, embedded server, leader election, health check and terminal chat."""
