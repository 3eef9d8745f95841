"""Passwords, tokens, permissions and TLS for NATS. No secret may reach the log.

Each server has a `timeout`, since its default gives a client only two seconds to log in.
"""

import re

import pytest

from fixtures.certificates import certificate
from fixtures.network import HOST

SECRET = "hunter2,x@y/z"


def test_a_password_comes_from_the_url_or_the_environment(start_nats, first_line):
    nats = start_nats(f'authorization {{timeout: 60, user: app, password: "{SECRET}"}}')
    url = f"nats://app:{SECRET}@{HOST}:{nats.port}"
    assert f"at {HOST}:{nats.port} is live" in first_line(f" {url}/, {url}\r\n")
    assert "is live" in first_line(nats.url, NATS_USER="app", NATS_PASSWORD=SECRET)
    assert "Authorization Violation" in first_line(url.replace("2,", "3,"))
    nats.process.kill()
    assert "still trying" in first_line(url)


def test_a_token_comes_from_the_url_or_the_environment(start_nats, first_line):
    nats = start_nats(f'authorization {{timeout: 60, token: "{SECRET}"}}')
    assert "is live" in first_line(f"nats://{SECRET}@{HOST}:{nats.port}")
    assert "is live" in first_line(nats.url, NATS_TOKEN=SECRET)


@pytest.mark.parametrize("verb", ["publish", "subscribe"])
def test_a_denied_subject_is_not_a_live_link(start_nats, first_line, verb):
    nats = start_nats("authorization {timeout: 60, users: [{user: app, password: hunter2, "
                      f"permissions: {{{verb}: {{deny: nudge}}}}}}]}}")
    assert re.search("no link.*Permissions Violation",
                     first_line(f"nats://app:hunter2@{HOST}:{nats.port}"))


def test_tls_checks_the_certificates_of_both_sides(start_nats, first_line, folder):
    def serve(name):
        cert, key = certificate(folder, f"DNS:{name}")
        nats = start_nats(f'tls {{cert_file: "{cert}", key_file: "{key}", '
                          f'ca_file: "{cert}", verify: true, timeout: 60}}')
        return (f"tls://localhost:{nats.port}", ["--tls-ca", cert],
                ["--tls-cert", cert, "--tls-key", key])

    url, trust, identity = serve("localhost")
    assert "is live" in first_line(url, *trust, *identity)
    assert "no link" in first_line(url, *trust)
    assert re.search("no link.*SSL", first_line(url, *identity))
    url, trust, identity = serve("stranger")
    assert re.search("no link.*SSL", first_line(url, *trust, *identity))


def test_a_tls_url_never_falls_back_to_plain_text(nats, first_line):
    assert re.search("no link.*[Ss]ecure", first_line(f"tls://app:hunter2@{HOST}:{nats.port}"))
