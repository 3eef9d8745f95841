"""The counters of wake-ups, as SQL shows them."""

COUNTERS = ["signaled_needed", "signaled_uncertain", "avoided_wakeups", "already_advancing",
            "already_ahead", "necessary_wakeups", "unnecessary_wakeups"]


def counters(client):
    row, = client.run("SELECT * FROM pg_get_async_wakeup_stats()")
    return dict(zip(client.columns, map(int, row)))


def test_wakeups_are_counted_and_reset(start_server):
    server = start_server("--workers", "per-connection")
    listener, sender = server.connect("LISTEN c"), server.connect()
    server.connect("LISTEN other")
    for n in range(50):
        sender.run("NOTIFY c")
        listener.hear(n + 1)
    counted = counters(sender)
    assert list(counted) == COUNTERS
    assert counted["necessary_wakeups"] > 0
    assert counted["avoided_wakeups"] == 50
    listener.run("SELECT pg_reset_async_wakeup_stats()")
    assert counters(sender) == dict.fromkeys(COUNTERS, 0)
