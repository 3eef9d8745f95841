"""--tls-cert and --tls-key."""

import contextlib
import hashlib
import re
import select
import ssl

import pytest

from fixtures.build import installed
from fixtures.certificates import certificate
from fixtures.logins import Login, encrypt, log_in, write_secret
from fixtures.network import HOST
from fixtures.processes import run
from fixtures.server import libpq_environment, server_command
from fixtures.waiting import PATIENCE
from fixtures.wire import SSL_REQUEST, Client, assert_closed, query, refused, startup

BOUND = b"p=tls-server-end-point,,", "SCRAM-SHA-256-PLUS"


@pytest.fixture
def pair(folder):
    return certificate(folder, "DNS:localhost")


@pytest.fixture
def serve(start_server, folder, pair):
    def start(*options, files=pair):
        return start_server("--workers", 1, "--tls-cert", files[0], "--tls-key", files[1],
                            "--auth-file", write_secret(folder / "users", '"alice" "wonder"'),
                            *options)
    return start


def connect(server, cert, **options):
    return log_in(encrypt(server.dial(), cert, **options), "alice", "wonder")


@pytest.mark.parametrize("options", [
    {}, {"version": ssl.TLSVersion.TLSv1_2}, {"direct": True, "protocols": ["h2", "postgresql"]}],
    ids=["asked for", "1.2", "direct"])
def test_much_passes_both_ways_in_order(serve, pair, workers, options):
    server = serve("--workers", workers)
    listener, sender = (connect(server, pair[0], **options) for _ in range(2))
    listener.run("LISTEN c")
    payloads = [f"{n:7000}" for n in range(1500)]  # more than the sockets hold
    sender.run("".join(f"NOTIFY c, '{each}';" for each in payloads))
    assert listener.hear(len(payloads)) == payloads


def test_libpq_hears_all_without_waiting_for_more(serve, pair):
    """It is read only when its socket is readable, so no record may outgrow libpq's buffer."""
    psycopg2 = pytest.importorskip("psycopg2")
    server = serve()
    with contextlib.closing(psycopg2.connect(host=HOST, port=server.port, user="alice",
                                             password="wonder", dbname="postgres",
                                             sslmode="require")) as listener:
        listener.autocommit = True
        listener.cursor().execute("LISTEN c")
        # Two records of 16 KiB would hold these, and the second would not fit behind the first.
        connect(server, pair[0]).run("".join(f"NOTIFY c, '{n:6500}';" for n in range(5)))
        while len(listener.notifies) < 5:
            assert select.select([listener], [], [], PATIENCE)[0]
            listener.poll()


def test_the_last_error_is_encrypted_and_tls_is_closed_properly(serve, pair):
    server = serve()
    client = connect(server, pair[0])
    client.sock.suppress_ragged_eofs = False
    assert server.stop() == 0
    assert_closed(client, "57P01", "administrator")


def test_a_listener_that_does_not_read_is_still_cut_off(serve, pair):
    server = serve("--max-backlog", 1)
    listener, sender = (connect(server, pair[0]) for _ in range(2))
    listener.run("LISTEN c")
    for _ in range(4000):
        sender.run(f"NOTIFY c, '{'x' * 7000}'")
    server.wait_for_log("backlog of notifications passed")


def test_bytes_ahead_of_the_handshake_are_refused(serve):
    client = serve().dial()
    client.send(SSL_REQUEST + startup() + query("NOTIFY c"))
    assert_closed(client, "08P01", "unencrypted data after SSL request")


def test_plain_text_in_place_of_the_handshake_is_refused(serve):
    server = serve()
    client = server.dial()
    client.send(SSL_REQUEST)
    assert client.stream.read(1) == b"S"
    client.send(startup())
    assert b"server_version" not in client.stream.read()
    server.wait_for_log("TLS failed")


def test_a_direct_client_must_name_the_protocol(serve, pair):
    server = serve()
    with pytest.raises(ssl.SSLError, match="(?i)application.protocol|unknown error"):
        encrypt(server.dial(), pair[0], direct=True, protocols=["h2"])
    assert encrypt(server.dial(), pair[0], direct=True).read_to_end() is None
    server.wait_for_log("by ALPN")


def test_there_is_no_tls_on_the_unix_socket_or_inside_tls(stack, serve, folder, pair):
    server = serve("--socket-dir", folder)
    for client in (Client(stack, f"{folder}/.s.PGSQL.{server.port}"),
                   encrypt(server.dial(), pair[0])):
        client.send(SSL_REQUEST)
        assert client.stream.read(1) == b"N"
        log_in(client, "alice", "wonder")


def test_a_login_is_bound_to_the_certificate(serve, pair):
    server = serve()
    right = hashlib.sha256(ssl.PEM_cert_to_DER_cert(pair[0].read_text())).digest()

    def login():
        return Login(encrypt(server.dial(), pair[0]), "alice")

    login().begin(*BOUND).prove("wonder", right)
    with refused("28000", "channel binding check failed"):
        login().begin(*BOUND).prove("wonder", bytes(32))
    with refused("28000", "negotiation error"):
        login().begin(b"y,,")
    with refused("08P01", "needs the channel binding"):
        login().begin(b"n,,", BOUND[1])


@pytest.mark.parametrize("kind, binding", [
    (["rsa:2048", "-sha384"], "require"), (["ed25519"], "prefer")], ids=["sha384", "ed25519"])
def test_libpq_agrees_on_the_binding_of_other_certificates(serve, folder, kind, binding):
    server = serve(files=certificate(folder, "DNS:localhost", kind))
    run(installed("psql"), "-Xw", "-c", "SELECT 1",
        f"user=alice password=wonder sslmode=require channel_binding={binding}",
        env=libpq_environment(server.port))


def test_the_whole_chain_is_sent(serve, folder):
    root = certificate(folder, "DNS:root")
    middle = certificate(folder, "DNS:middle", signer=root)
    cert, key = certificate(folder, "DNS:localhost", signer=middle)
    cert.write_text(cert.read_text() + middle[0].read_text())
    connect(serve(files=(cert, key)), root[0])


def test_bad_files_stop_the_start(folder, pair):
    cert, key = pair
    locked = folder / "locked"
    run(installed("openssl"), "pkey", "-in", key, "-aes128", "-passout", "pass:word",
        "-out", locked)
    cut = write_secret(folder / "cut", cert.read_text() + cert.read_text()[:200])
    public = write_secret(folder / "public", key.read_text())
    public.chmod(0o644)
    for files, why in [
            ((key, key), "--tls-cert: expected"), ((cut, key), "--tls-cert: expected"),
            ((cert, cut), "--tls-key: expected"), ((cert, locked), "no passphrase"),
            ((cert, certificate(folder, "DNS:other")[1]), "not the key of the certificate"),
            ((cert, certificate(folder, "DNS:other", ["ed25519"])[1]), "not the key"),
            ((cert, public), "chmod it to 600")]:
        assert why in run(*server_command("--tls-cert", files[0], "--tls-key", files[1]),
                          status=1).log
    assert "need each other" in run(*server_command("--tls-cert", cert), status=2).log


def test_a_reload_changes_the_certificate_unless_it_is_bad(serve, folder, pair, workers):
    server = serve("--workers", workers)
    cert, key = pair
    first = write_secret(folder / "first", cert.read_text())
    second = certificate(folder, "DNS:localhost")
    old = connect(server, first)

    cert.write_text(second[0].read_text())
    assert not server.reload()
    assert len({connect(server, first).worker() for _ in range(4)}) > 1

    key.write_text(second[1].read_text())
    assert server.reload()
    assert len({connect(server, second[0]).worker() for _ in range(4)}) > 1
    assert old.run("SELECT 1") == [["1"]]


def dated(cert, start, end):
    """The text of `cert` with other dates. That spoils its signature, which only clients check."""
    dates = b"".join(b"\x17\x0d%s000000Z" % day for day in (start, end))
    return ssl.DER_cert_to_PEM_cert(re.sub(rb"(\x17\x0d\d{12}Z){2}", lambda _: dates,
                                           ssl.PEM_cert_to_DER_cert(cert.read_text())))


def test_a_reload_refuses_a_certificate_that_is_out_of_date(serve, folder, pair):
    server = serve()
    cert = pair[0]
    good = write_secret(folder / "good", cert.read_text())
    expired, early = dated(good, b"010101", b"020304"), dated(good, b"490506", b"491231")
    for text, why in [(expired, "certificate 1 expired at 2002-03-04T00:00:00Z"),
                      (early, "certificate 1 is not valid until 2049-05-06T00:00:00Z"),
                      (good.read_text() + expired, "certificate 2 expired")]:
        cert.write_text(text)
        assert not server.reload()
        assert server.logged(why)
        connect(server, good)


def test_an_expired_certificate_in_use_is_logged_and_holds_up_no_new_password(serve, folder, pair):
    pair[0].write_text(dated(pair[0], b"010101", b"020304"))
    server = serve()
    assert len(server.logged("certificate 1 expired")) == 1
    write_secret(folder / "users", '"alice" "new"')
    assert server.reload()
    assert len(server.logged("certificate 1 expired")) == 2
    log_in(server.dial(), "alice", "new")
