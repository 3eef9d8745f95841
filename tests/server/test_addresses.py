"""--listen. An address beyond loopback is used only in a network namespace of the test's own."""

import ctypes
import os
import socket

import pytest

from fixtures.build import installed, linux_only
from fixtures.certificates import certificate
from fixtures.logins import encrypt, log_in, write_secret
from fixtures.processes import run
from fixtures.server import server_command
from fixtures.users import STRANGER, acting_as, root_only
from fixtures.wire import Client, refused

CLONE_NEWNET = 0x40000000
HOSTS = ["192.0.2.1", "2001:db8::1"]


@pytest.fixture
def network(stack):
    """This thread, and what it starts, has only a loopback device, which also has HOSTS."""
    ip, libc = installed("ip"), ctypes.CDLL(None)
    home = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    stack.callback(os.close, home)
    if libc.unshare(CLONE_NEWNET) != 0:
        pytest.skip("needs the right to make a network namespace")
    stack.callback(libc.setns, home, CLONE_NEWNET)
    run(ip, "link", "set", "lo", "up")
    run(ip, "address", "add", HOSTS[0], "dev", "lo")
    run(ip, "address", "add", HOSTS[1], "dev", "lo", "nodad")


@pytest.fixture
def ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6")


@pytest.fixture
def passwords(folder):
    return ["--auth-file", write_secret(folder / "users", '"alice" "wonder"')]


@pytest.fixture
def tls(folder):
    cert, key = certificate(folder, "DNS:localhost")
    return ["--tls-cert", cert, "--tls-key", key]


@pytest.fixture
def everywhere(network, start_server):
    return lambda *options: start_server("--workers", 1, "--listen", "0.0.0.0", "--listen", "::",
                                         *options)


@pytest.mark.parametrize("addresses", [["127.0.0.1", "::1"], ["[::1]", "::ffff:127.0.0.1"]],
                         ids=str)
def test_every_address_has_the_same_port_and_the_same_bus(stack, ipv6, start_server, addresses):
    server = start_server("--workers", 2, "--listen", addresses[0], "--listen", addresses[1])
    server.wait_for_log(rf"listening on \[::1\]:{server.port}\n")
    listener = server.connect("LISTEN c")
    Client(stack, ("::1", server.port)).start().run("NOTIFY c, 'six'")
    assert listener.hear(1) == ["six"]


@linux_only
@root_only
def test_another_user_is_refused_on_ipv6_too(stack, ipv6, start_server):
    server = start_server("--workers", 1, "--listen", "::1")
    with acting_as(STRANGER):
        client = Client(stack, ("::1", server.port))
    with refused("28000", f"user {STRANGER} is not allowed"):
        client.start()


@pytest.mark.parametrize("text", ["localhost", "127.0.0.1:80", "[::1]:80", "127.1", "127.0.0.01"])
def test_only_a_whole_address_is_taken(text):
    assert "takes an IP address" in run(*server_command("--listen", text), status=2).log


@linux_only
@pytest.mark.parametrize("address", ["0.0.0.0", "::", "::ffff:0.0.0.0", *HOSTS])
def test_beyond_loopback_it_needs_both_passwords_and_tls(network, passwords, tls, address):
    for options in [], passwords, tls:
        log = run(*server_command("--listen", "::1", "--listen", address, *options), status=2).log
        assert "not a loopback address" in log and "--private-network" in log


@linux_only
@pytest.mark.parametrize("host", HOSTS)
def test_a_client_on_the_network_needs_both(stack, everywhere, passwords, tls, host):
    server = everywhere(*passwords, *tls)
    address = host, server.port
    log_in(encrypt(Client(stack, address), tls[1]), "alice", "wonder")
    with refused("28000", "must use TLS"):
        log_in(Client(stack, address), "alice", "wonder")
    with refused("28P01", "postgres"):
        log_in(encrypt(Client(stack, address), tls[1]), "postgres", "wonder")
    server.connect()


@linux_only
def test_a_private_network_needs_no_tls_and_passwords_only_if_there_are_any(stack, everywhere,
                                                                            passwords):
    Client(stack, (HOSTS[0], everywhere("--private-network").port)).start()
    address = HOSTS[0], everywhere("--private-network", *passwords).port
    log_in(Client(stack, address), "alice", "wonder")
    with refused("28P01", "postgres"):
        log_in(Client(stack, address), "postgres", "wonder")
