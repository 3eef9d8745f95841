"""--creds: the bridge proves who it is by signing the nonce in the server's greeting.

libnats 3.4.1 sends no signature if the first byte of it is zero, which one nonce in 256 brings
about (nats.c, pull request 705). So no test here leaves the nonce to chance.
"""

import base64
import binascii
import json
import os
import re

import pytest

from fixtures.bridges import Bridge
from fixtures.build import installed
from fixtures.nats import nats_url
from fixtures.network import Cable, serve
from fixtures.processes import run

ED25519_KEY_IN_DER = bytes.fromhex("302e020100300506032b657004220420")  # the 32 bytes follow


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def base32_with_checksum(data):
    checksum = binascii.crc_hqx(data, 0).to_bytes(2, "little")
    return base64.b32encode(data + checksum).decode().rstrip("=")


class Nkey:
    """The Ed25519 key of an operator, account or user, in the notation of NATS."""

    def __init__(self, folder, kind, private=None):
        private = private or os.urandom(32)
        self.file = folder / os.urandom(8).hex()
        self.file.write_bytes(ED25519_KEY_IN_DER + private)
        public = run(installed("openssl"), "pkey", "-inform", "DER", "-in", self.file,
                     "-outform", "DER", "-pubout").stdout[-32:]
        code = ord(kind) - ord("A")
        self.public = base32_with_checksum(bytes([code << 3]) + public)
        self.seed = base32_with_checksum(((18 << 5 | code) << 6).to_bytes(2, "big") + private)

    def sign(self, text):
        message = self.file.with_name(os.urandom(8).hex())
        message.write_text(text)
        return run(installed("openssl"), "pkeyutl", "-sign", "-rawin", "-keyform", "DER",
                   "-inkey", self.file, "-in", message).stdout

    def certify(self, other, **claims):
        """Returns a JWT."""
        text = ".".join(base64url(json.dumps(part).encode()) for part in (
            {"typ": "JWT", "alg": "ed25519-nkey"},
            {"iss": self.public, "sub": other.public, "nats": claims | {"version": 2}}))
        return text + "." + base64url(self.sign(text))

    def credentials(self, token):
        """Returns a file for --creds."""
        file = self.file.with_suffix(".creds")
        file.write_text("".join(
            f"-----BEGIN {title}-----\n{text}\n------END {title}------\n\n"
            for title, text in [("NATS USER JWT", token), ("USER NKEY SEED", self.seed)]))
        return file


class NonceFilter(Cable):
    """Leads its first client to a real server, with a nonce that libnats can sign with `key`.

    That is found beforehand: signing writes files, and the cable's threads outlive the test.
    """

    def __init__(self, stack, target, key):
        super().__init__(stack, target)
        while True:
            self.server = stack.enter_context(super().dial(None))
            with self.server.makefile("rb", buffering=0) as stream:
                self.greeting = stream.readline()
            if key.sign(json.loads(self.greeting.removeprefix(b"INFO"))["nonce"])[0] != 0:
                break

    def dial(self, client):
        if client is not self.clients[0]:
            return super().dial(client)
        client.sendall(self.greeting)
        return self.server


class MockNats:
    """Greets each client with the next nonce, and admits only one that signs it with `key`."""

    def __init__(self, stack, key, nonces):
        self.signatures = {nonce: base64url(key.sign(nonce)) for nonce in nonces}
        self.nonces = iter(nonces)
        self.received = []  # each client's signature, or None
        self.url = nats_url(serve(stack, self.talk))

    def talk(self, client):
        nonce = next(self.nonces)
        greeting = {"nonce": nonce, "auth_required": True, "proto": 1, "max_payload": 1 << 20}
        client.sendall(b"INFO %s\r\n" % json.dumps(greeting).encode())
        with client.makefile("rb") as stream:
            self.received.append(json.loads(stream.readline().removeprefix(b"CONNECT")).get("sig"))
            admitted = self.received[-1] == self.signatures[nonce]
            for line in stream:
                if line == b"PING\r\n":
                    client.sendall(b"PONG\r\n" if admitted
                                   else b"-ERR 'Authorization Violation'\r\n")


@pytest.mark.parametrize("signer, expected", [("user", "is live"),
                                              ("stranger", "Authorization Violation")])
def test_a_credentials_file_signs_the_servers_challenge(stack, folder, start_nats, first_line,
                                                        signer, expected):
    operator, account, user, stranger = (Nkey(folder, kind) for kind in "OAUU")
    unlimited = {"subs": -1, "data": -1, "payload": -1}
    nats = start_nats(f"""
        authorization {{timeout: 60}}
        operator: {operator.certify(operator, type="operator")}
        resolver: MEMORY
        resolver_preload: {{{account.public}: {
            operator.certify(account, type="account", limits=unlimited | {"conn": -1})}}}""")
    token = account.certify(user, type="user", **unlimited)
    key = user if signer == "user" else stranger
    line = first_line(nats_url(NonceFilter(stack, nats.port, key).port),
                      "--creds", key.credentials(token))
    assert expected in line
    assert key.seed not in line


def test_a_signature_that_begins_with_zero_costs_at_most_one_attempt(stack, folder, bus):
    key = Nkey(folder, "U", private=bytes(range(32)))
    unlucky, ordinary = "nonce-155", "nonce-156"
    assert key.sign(unlucky)[0] == 0 and key.sign(ordinary)[0] != 0
    nats = MockNats(stack, key, [unlucky, ordinary])

    bridge = Bridge(bus, "--nats", nats.url, "--creds", key.credentials(key.certify(key)),
                    "--channel", "a")
    if nats.received[0] is None:
        assert re.search("still trying.*Authorization Violation", bridge.err[0].decode())
        assert nats.received == [None, nats.signatures[ordinary]]
    else:  # a later libnats
        assert nats.received == [nats.signatures[unlucky]]
