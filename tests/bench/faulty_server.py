"""Stands in for nudge-server, and delivers notifications with the fault that FAULT names."""

import os
import re
import socketserver
import struct
import sys
import threading

listeners = []
lock = threading.Lock()


def packet(kind, body):
    return kind + struct.pack("!I", len(body) + 4) + body


def deliveries(channel, payload):
    if int(payload[4:12], 16) != 4:  # amid the first batch of three after the warm-up
        return [(channel, payload)]
    return {
        "none": [(channel, payload)],
        "lose": [],
        "repeat": [(channel, payload)] * 2,
        "misroute": [(b"other", payload)],
        "cut": [(channel, payload[:-1])],
    }[os.environ["FAULT"]]


class Session(socketserver.StreamRequestHandler):
    def read_body(self):
        return self.rfile.read(struct.unpack("!I", self.rfile.read(4))[0] - 4)

    def handle(self):
        ready = packet(b"Z", b"I")
        self.read_body()
        self.wfile.write(packet(b"R", bytes(4)) + ready)
        while self.rfile.read(1) == b"Q":
            query = self.read_body()
            with lock:
                if query.startswith(b"LISTEN"):
                    listeners.append(self.wfile)
                for sent in re.findall(rb"NOTIFY (\w+), '(\w+)'", query):
                    for delivered in deliveries(*sent):
                        listeners[0].write(packet(b"A", bytes(4) + b"%s\0%s\0" % delivered))
                self.wfile.write(packet(b"C", b"OK\0") + ready)


with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Session) as server:
    print(f"listening on 127.0.0.1:{server.server_address[1]}", file=sys.stderr, flush=True)
    server.serve_forever()
