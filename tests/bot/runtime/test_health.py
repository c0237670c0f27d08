from bot.runtime import health


def test_health_file_is_not_touched_while_any_loop_is_stalled(tmp_path, monkeypatch):
    now = 0
    monkeypatch.setattr(health, "monotonic", lambda: now)
    health_file = tmp_path / "alive"
    monitor = health.HealthMonitor(health_file)
    inbox_heartbeat, outbox_heartbeat = (
        monitor.register_loop("inbox"),
        monitor.register_loop("outbox"),
    )

    now = 1000
    inbox_heartbeat()
    monitor.report_health()
    assert not health_file.exists()
    outbox_heartbeat()
    monitor.report_health()
    assert health_file.exists()
