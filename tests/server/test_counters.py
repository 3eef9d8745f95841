"""The counters of wake-ups, as SQL shows them."""

from fixtures.logins import log_in, write_secret
from fixtures.users import STRANGER, acting_as, root_only
from fixtures.wire import refused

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


@root_only
def test_a_password_is_not_enough_to_reset_them(start_server, folder):
    server = start_server("--workers", 1,
                          "--auth-file", write_secret(folder / "users", '"alice" "wonder"'))
    with acting_as(STRANGER):
        client = server.dial()
    log_in(client, "alice", "wonder")
    with refused("42501", "trusted local user"):
        client.run("SELECT pg_reset_async_wakeup_stats()")
    assert list(counters(client)) == COUNTERS
