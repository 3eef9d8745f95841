"""A bridge that is given one server of a cluster moves to the others, and checks who they are."""

import json
import os
import socket

import pytest

from fixtures.bridges import Bridge, wait_for_route
from fixtures.certificates import certificate
from fixtures.nats import Nats, nats_url
from fixtures.network import HOST, reserve_port
from fixtures.waiting import PATIENCE, wait_until

LOGIN = "authorization {timeout: 60, user: app, password: hunter2}\n"


def servers_named_by(server):
    """Its greeting has them, and comes before TLS and the login."""
    with socket.create_connection((HOST, server.port), PATIENCE) as client:
        with client.makefile("rb") as stream:
            return json.loads(stream.readline().removeprefix(b"INFO")).get("connect_urls", [])


def cluster(stack, *configs):
    """A server for each configuration, once each of them tells its clients of all.

    Each dials only the one before it. Two that dial each other at once can drop both routes.
    """
    servers, route = [], ""
    for config in configs:
        port = reserve_port(stack)
        servers.append(Nats(stack, f"cluster {{name: c, listen: {HOST}:{port}, routes: [{route}]}}"
                                   f"\n{config}"))
        route = f'"{nats_url(port)}"'
    wait_until(lambda: all(len(servers_named_by(server)) == len(servers) for server in servers),
               "the cluster has formed")
    return servers


@pytest.fixture
def trusted(folder):
    """The file of the certificates that the bridge trusts."""
    return folder / "trusted"


@pytest.fixture
def tls(folder, trusted):
    """tls(NAMES) returns a server's configuration, with a certificate for these names."""
    def configuration(names, trust=True):
        cert, key = certificate(folder, names)
        if trust:
            with trusted.open("a") as file:
                file.write(cert.read_text())
        return f'tls {{cert_file: "{cert}", key_file: "{key}", timeout: 60}}\n'
    return configuration


def start_bridge(bus, url, *words, **variables):
    return Bridge(bus, "--nats", url, *words, "--channel", "a", env=os.environ | variables)


def start_secure_bridge(bus, server, trusted, host="localhost"):
    return start_bridge(bus, f"tls://{host}:{server.port}", "--tls-ca", trusted)


def assert_moves(bridge, old, new):
    old.process.kill()
    bridge.wait_for_log(f"{HOST}:{new.port} is live")


def test_a_bridge_moves_to_a_server_that_it_learnt_from_the_cluster(stack, start_host):
    one, two = cluster(stack, "", "")
    a, b = start_host(one.url), start_host(two.url)
    wait_for_route(a, "c/a", b.heard)
    assert_moves(a.bridge, one, two)
    assert None in a.sends(b)


def test_a_learnt_address_is_checked_against_the_name_that_was_given(stack, bus, tls, trusted):
    one, two = cluster(stack, *[tls("DNS:localhost")] * 2)
    assert_moves(start_secure_bridge(bus, one, trusted), one, two)


def test_the_name_is_passed_on_to_servers_that_a_learnt_one_names(stack, create_bus, tls, trusted):
    one, two, three = cluster(stack, *[tls("DNS:localhost")] * 3)
    near, far = create_bus(), create_bus()
    three.process.stop()
    bridge = start_secure_bridge(near, one, trusted)
    assert_moves(bridge, one, two)
    three.start()
    # Two has told its clients of three by the time that it passes on a message from there.
    start_secure_bridge(far, three, trusted)
    wait_for_route(far, "a", near.listen("a"))
    assert_moves(bridge, two, three)


def test_it_does_so_where_only_the_server_asks_for_tls(stack, bus, tls, trusted):
    one, two = cluster(stack, *[tls("DNS:localhost")] * 2)
    assert_moves(start_bridge(bus, f"localhost:{one.port}", SSL_CERT_FILE=trusted), one, two)


@pytest.mark.parametrize("host, names", [("localhost", "DNS:localhost"), (HOST, f"IP:{HOST}")])
def test_a_learnt_server_may_be_certified_for_its_own_address(stack, bus, tls, trusted,
                                                              host, names):
    one, two = cluster(stack, tls(names), tls(f"IP:{HOST}"))
    assert_moves(start_secure_bridge(bus, one, trusted, host), one, two)


@pytest.mark.parametrize("names, trust, cause", [
    pytest.param("DNS:stranger", True, "SSL", id="another name"),
    pytest.param("DNS:localhost", False, "SSL", id="another signer"),
    pytest.param(None, False, "ecure", id="no TLS")])
def test_a_learnt_server_with_another_name_or_signer_or_no_tls_is_refused(stack, bus, tls, trusted,
                                                                          names, trust, cause):
    one, _ = cluster(stack, tls("DNS:localhost"), tls(names, trust) if names else "")
    bridge = start_secure_bridge(bus, one, trusted)
    one.process.kill()
    bridge.wait_for_log(f"still trying.*{cause}")
    one.start()
    bridge.wait_for_log(f":{one.port} is live", 2)
    assert bridge.log.count("is live") == 2


@pytest.mark.parametrize("login, variables", [
    pytest.param("app:hunter2@", {}, id="URL"),
    pytest.param("", {"NATS_USER": "app", "NATS_PASSWORD": "hunter2"}, id="environment")])
def test_credentials_go_along_from_the_url_or_the_environment(stack, bus, tls, trusted,
                                                              login, variables):
    one, two = cluster(stack, *[LOGIN + tls("DNS:localhost")] * 2)
    bridge = start_bridge(bus, f"tls://{login}localhost:{one.port}", "--tls-ca", trusted,
                          **variables)
    assert_moves(bridge, one, two)
    assert "hunter" not in bridge.log


def test_a_given_server_without_credentials_borrows_those_of_another(stack, bus):
    one, two = cluster(stack, LOGIN, LOGIN)
    one.process.kill()
    bridge = start_bridge(bus, f"nats://app:hunter2@{HOST}:{one.port},{two.url}")
    assert f"{HOST}:{two.port} is live" in bridge.log
