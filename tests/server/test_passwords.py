"""--auth-file, and logging in by SCRAM."""

import os
import signal

import pytest

from fixtures.build import installed, linux_only
from fixtures.certificates import certificate
from fixtures.logins import Login, first_message, log_in, verifier, write_secret
from fixtures.processes import run
from fixtures.server import libpq_environment, server_command
from fixtures.users import STRANGER, acting_as, launcher_as, root_only
from fixtures.wire import Client, assert_closed, query, refused, sized

USERS = f'''"alice" "wonder"
"bob" "{verifier("builder")}"
"o""neil" "a ""b"" ;#c" databases "shop" "two words"
'''


@pytest.fixture
def file(folder):
    return write_secret(folder / "users", USERS)


@pytest.fixture
def serve(start_server, file):
    def start(*options, text=USERS):
        return start_server("--workers", 1, "--auth-file", write_secret(file, text), *options)
    return start


def wrong_password(user):
    return refused("28P01", f'^password authentication failed for user "{user}"$')


def failure_to_start(file):
    return run(*server_command("--auth-file", file), status=1).log


@pytest.mark.parametrize("text", [
    USERS, USERS.rstrip(), USERS.replace("\n", "\r\n"), "\ufeff" + USERS,
    "\n \n; one\n\t# \"eve\" \"two\"\n" + USERS.replace("\n", " ; three\n\n"),
    USERS.replace('" "', '"\t \t"').replace('"wonder"', '"wonder" ""'),
    USERS.replace("databases", "DATABASES")],
    ids=["plain", "no last newline", "CRLF", "BOM", "comments", "tabs and a third field",
         "capitals"])
def test_each_spelling_of_the_file_gives_the_same_users(serve, text):
    server = serve(text=text)
    assert server.logged(r"users with a password: (\d+)") == ["3"]
    for user, password, database in [("alice", "wonder", "any"), ("bob", "builder", "any"),
                                     ('o"neil', 'a "b" ;#c', "two words")]:
        client = log_in(server.dial(), user, password, database)
        assert client.run("SELECT current_user, current_database()") == [[user, database]]
        with wrong_password(user):
            log_in(server.dial(), user, password + " ", database)


@pytest.mark.parametrize("line, why", [
    ('eve "hunter2"', "user's name in double quotes"),
    ('"eve"', "password in double quotes"),
    ('"eve" hunter2', "password in double quotes"),
    ('"eve" "hunter2', "closing double quote"),
    ('"eve" ""', "password is empty"),
    ('"" "hunter2"', "1 to 63 bytes"),
    (f'"{"e" * 64}" "hunter2"', "1 to 63 bytes"),
    ('"eve" "hunter2" "shop"', "only databases"),
    ('"eve" "hunter2" databases', "database's name"),
    ('"eve" "hunter2" databases "a", "b"', "database's name"),
    ('"alice" "hunter2"', "same user"),
    (f'"eve" "md5{"0" * 32}"', "MD5"),
    ('"eve" "SCRAM-SHA-256$4096:hunter2"', "ITERATIONS:SALT"),
    (f'"eve" "{verifier("x").replace("$4096", "$0")}"', "ITERATIONS:SALT"),
    (f'"eve" "{verifier("x")[:-4]}"', "ITERATIONS:SALT"),
    (f'"eve" " {verifier("x")}"', "ITERATIONS:SALT"),
    (f'"eve" "{verifier("x")} "', "ITERATIONS:SALT"),
    (f'"eve" "{verifier("x").replace("SCRAM-SHA", "scram-sha")}"', "ITERATIONS:SALT"),
    ('; comment\r"eve" "hunter2"', "CR alone"),
    ('"eve" "hunter2\0"', "not UTF-8"),
    ('"eve" "hunter2\udce9"', "not UTF-8")], ids=lambda text: ascii(text[:30]))
def test_a_bad_line_is_named_and_not_shown(file, line, why):
    text = f"{USERS}\n{line}\n".encode(errors="surrogateescape")
    log = failure_to_start(write_secret(file, text))
    assert f"{file}, line 5: " in log and why in log
    assert "hunter2" not in log


@pytest.mark.parametrize("mode", [0o604, 0o640, 0o620, 0o602], ids=oct)
def test_a_file_that_others_can_use_is_refused(file, mode):
    file.chmod(mode)
    assert "chmod it to 600" in failure_to_start(file)


@root_only
def test_a_file_of_another_user_is_refused(file):
    os.chown(file, STRANGER, -1)
    assert "must belong to" in failure_to_start(file)


@linux_only
@root_only
def test_root_can_share_its_file_with_the_servers_group_only(start_server, file):
    file.chmod(0o640)
    server = start_server("--workers", 1, "--auth-file", file, launcher=launcher_as(STRANGER))
    log_in(server.dial(), "alice", "wonder")
    file.chmod(0o644)
    assert not server.reload()
    assert server.logged("chmod it to 640")


def test_what_is_not_a_file_is_refused(folder):
    os.mkfifo(folder / "fifo", 0o600)
    assert "not a regular file" in failure_to_start(folder / "fifo")
    assert "No such file" in failure_to_start(folder / "missing")


@pytest.mark.parametrize("password", [
    "I\u00adX", "\u2168 e\u0301", "a\u00a0b\u200bc", "\u00ad",  # mapped, or normalised
    "\ufb01\U0001f600", "\ufb01\x07", "\u0627\u00aa"],  # prohibited, and so left as they are
    ids=ascii)
def test_libpq_can_give_any_password(serve, password):
    server = serve(text=f'"alice" "{password}"')
    run(installed("psql"), "-Xw", "-c", "SELECT 1",
        env=libpq_environment(server.port) | {"PGUSER": "alice", "PGPASSWORD": password})
    with wrong_password("alice"):
        log_in(server.dial(), "alice", "")


def test_a_user_is_held_to_its_databases_and_told_only_after_the_password(serve):
    server = serve()
    log_in(server.dial(), 'o"neil', 'a "b" ;#c', "shop")
    with refused("42501", 'database "sho"'):
        log_in(server.dial(), 'o"neil', 'a "b" ;#c', "sho")
    with wrong_password('o"neil'):
        log_in(server.dial(), 'o"neil', "guess", "sho")


@linux_only
def test_a_trusted_user_needs_a_password_only_for_a_name_in_the_file(serve):
    server = serve()
    server.connect()
    assert Login(server.dial(), "alice").mechanisms == ["SCRAM-SHA-256"]


@root_only
@pytest.mark.parametrize("options", [[], ["--private-network"]], ids=str)
def test_another_user_gets_in_with_a_password_on_both_sockets(stack, serve, folder, workers,
                                                              options):
    folder.chmod(0o711)
    server = serve("--socket-dir", folder, "--workers", workers, *options)
    for address in ("127.0.0.1", server.port), f"{folder}/.s.PGSQL.{server.port}":
        with acting_as(STRANGER):
            right, unknown = Client(stack, address), Client(stack, address)
        assert log_in(right, "alice", "wonder").run("SELECT 1") == [["1"]]
        with wrong_password("postgres"):
            log_in(unknown, "postgres", "wonder")


@root_only
def test_an_unknown_user_looks_like_a_known_one(serve):
    server = serve("--workers", 2, text=f'"bob" "{verifier("builder", bytes(24), 1000)}"')

    def challenge(user):
        with acting_as(STRANGER):
            login = Login(server.dial(), user).begin()
        with wrong_password(user):
            login.prove("guess")
        assert (login.iterations, len(login.salt)) == (1000, 24)
        return login.salt

    salts = [challenge(user) for user in ("bob", "eve", "mallory")]
    assert len(set(salts)) == 3
    server.reload()
    assert [challenge(user) for user in ("bob", "eve", "mallory")] == salts


def challenges(server):
    """The iterations and the salt that each of many unknown names is given."""
    with acting_as(STRANGER):
        logins = [Login(server.dial(), f"nobody{n}").begin() for n in range(40)]
    return [(login.iterations, login.salt) for login in logins]


def users_with(*counts):
    return "".join(f'"user{n}" "{verifier("x", iterations=count)}"\n'
                   for n, count in enumerate(counts))


@root_only
def test_a_reload_does_not_give_away_unknown_names_among_mixed_iterations(serve, file):
    server = serve(text=users_with(10, 20))
    before = challenges(server)
    assert {count for count, _ in before} == {10, 20}
    write_secret(file, users_with(20, 10, 10))
    assert server.reload()
    assert challenges(server) == before

    # A real user's count changes only along with its salt.
    write_secret(file, users_with(30))
    assert server.reload()
    for (count, salt), (_, old_salt) in zip(challenges(server), before):
        assert count == 30 and salt != old_salt


@root_only
def test_with_a_tls_key_a_restart_does_not_give_away_unknown_names(serve, folder):
    def start(cert, key):
        return challenges(serve("--tls-cert", cert, "--tls-key", key, text=users_with(10, 20)))

    pair = certificate(folder, "DNS:localhost")
    first = start(*pair)
    assert start(*pair) == first
    assert not set(start(*certificate(folder, "DNS:localhost"))) & set(first)


@pytest.mark.parametrize("message, why", [
    (query("NOTIFY c"), "expected SASL response"),
    (first_message(b"n,,n=,r=x", "PLAIN"), "invalid SASL"),
    (first_message(b"p=tls-server-end-point,,n=,r=x", "SCRAM-SHA-256-PLUS"), "invalid SASL"),
    (first_message(b"p=tls-server-end-point,,n=,r=x"), "no channel binding"),
    (first_message(b"n,a=bob,n=,r=x"), "authorization identity"),
    (first_message(b"n,,m=x,n=,r=x"), "attribute n"),
    (first_message(b"n,,n=,r="), "nonce is empty"),
    (first_message(b"n,,n=,r=\0"), "not printable"),
    (b"p" + sized(b"SCRAM-SHA-256\0\xff\xff\xff\xff"), "length")], ids=lambda each: str(each)[-24:])
def test_a_bad_first_message_ends_the_login(serve, message, why):
    client = Login(serve().dial(), "alice").client
    client.send(message)
    assert_closed(client, "08P01", why)


def test_a_long_message_is_not_waited_for(serve):
    client = Login(serve().dial(), "alice").client
    client.send(b"p\0\0\4\1")
    assert client.read_to_end() is None


def test_a_proof_cannot_be_used_again(serve):
    server = serve()
    first, second = (Login(server.dial(), "alice").begin() for _ in range(2))
    second.client.send(b"p" + sized(first.last_message("wonder")))
    assert_closed(second.client, "08P01", "nonce does not match")


def test_a_password_must_come_in_time(serve):
    """Time is the subject here: --startup-timeout passes."""
    server = serve("--startup-timeout", 1)
    assert Login(server.dial(), "alice").client.read_to_end() is None
    server.wait_for_log("timed out waiting for its password")


def test_a_reload_reaches_every_worker_and_a_bad_one_none(serve, file, workers):
    server = serve("--workers", workers)
    old = log_in(server.dial(), "alice", "wonder")

    def check():
        assert len({log_in(server.dial(), "alice", "new").worker() for _ in range(4)}) > 1
        with wrong_password("alice"):
            log_in(server.dial(), "alice", "wonder")

    write_secret(file, '"alice" "new"')
    assert server.reload()
    check()
    write_secret(file, '"alice" "wonder"\nbroken')
    assert not server.reload()
    assert server.logged("line 2: ")
    check()
    # A terminal's hang-up reaches the workers too.
    server.signal_worker(old.worker(), signal.SIGHUP)
    assert old.run("SELECT 1") == [["1"]]
    for worker in server.workers():
        server.kill_worker(worker)
    server.wait_for_log("started worker", 4 if workers == "2" else 0)
    check()


@pytest.mark.parametrize("text", ["", '"alice" "new"'], ids=["removed", "changed"])
def test_a_password_that_is_withdrawn_during_a_login_no_longer_fits(serve, file, text):
    server = serve()
    login = Login(server.dial(), "alice").begin()
    write_secret(file, text)
    assert server.reload()
    with wrong_password("alice"):
        login.prove("wonder")


def test_a_reload_does_not_disturb_a_login_whose_password_stays(serve):
    server = serve()
    login = Login(server.dial(), "alice").begin()
    assert server.reload()
    assert login.prove("wonder").run("SELECT 1") == [["1"]]
