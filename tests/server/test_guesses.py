"""Wrong passwords cost their sender time. That is the subject here, but no test needs speed."""

import select
import time

import pytest

from fixtures.build import linux_only
from fixtures.logins import Login, log_in, verifier, write_secret
from fixtures.users import STRANGER, acting_as, root_only
from fixtures.wire import assert_closed, refused, sized

FREE = 5  # wrong passwords, after which there is one a second


@pytest.fixture
def serve(start_server, folder):
    users = write_secret(folder / "users", "".join(
        f'"{name}" "{verifier("right", iterations=1)}"\n' for name in ("alice", "bob")))

    def start(workers=1, timeout=600):
        return start_server("--auth-file", users, "--workers", workers,
                            "--startup-timeout", timeout)
    return start


def dial_as(uid, server):
    with acting_as(uid):
        return server.dial()


def guess(client, user="alice"):
    """Sends a wrong password, and does not wait for the answer."""
    client.send(b"p" + sized(Login(client, user).begin().last_message("wrong")))
    return client


def test_after_a_few_wrong_passwords_even_the_right_one_waits(serve, workers):
    """Or else a guesser would take silence for a no, and not wait."""
    server = serve(workers)
    start = time.monotonic()
    for client in [guess(server.dial()) for _ in range(FREE)]:
        assert_closed(client, "28P01", "alice")
    client = log_in(server.dial(), "alice", "right")
    assert time.monotonic() - start >= 1
    assert client.run("SELECT state FROM pg_stat_activity") == [["active"]]


@linux_only
@root_only
def test_an_unknown_name_waits_as_a_known_one_does(serve):
    server = serve()
    start = time.monotonic()
    for client in [guess(dial_as(STRANGER, server), "eve") for _ in range(FREE + 1)]:
        assert_closed(client, "28P01", "eve")
    assert time.monotonic() - start >= 1


@linux_only
@root_only
def test_guesses_hold_up_no_other_origin_and_no_other_name(serve):
    server = serve()
    start = time.monotonic()
    guesses = [guess(dial_as(STRANGER, server)) for _ in range(200)]
    for uid, user in (STRANGER + 1, "alice"), (STRANGER, "bob"):
        assert log_in(dial_as(uid, server), user, "right").run("SELECT 1") == [["1"]]
    answered = select.select([client.sock for client in guesses], [], [], 0)[0]
    assert len(answered) <= FREE + 1 + (time.monotonic() - start) < len(guesses)


@linux_only
@root_only
def test_one_that_has_waited_is_a_stranger_no_more(serve):
    server = serve()
    for _ in range(FREE):
        with refused("28P01", "alice"):
            log_in(dial_as(STRANGER, server), "alice", "wrong")
    client = log_in(dial_as(STRANGER, server), "alice", "right")
    # A stranger that sent this much would be cut off.
    assert client.run("SELECT 1" + " " * 200000) == [["1"]]


def test_guesses_cannot_lock_out_a_user_of_their_own_origin(serve):
    """One a second, they would keep it waiting for longer than this test does."""
    server = serve(timeout=3)
    for _ in range(80):
        guess(server.dial())
    assert log_in(server.dial(), "alice", "right").run("SELECT 1") == [["1"]]
