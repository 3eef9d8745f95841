"""Which users of this machine get in by their credentials."""

import pwd
import socket
import struct
import subprocess

import pytest

from fixtures.build import installed, linux_only
from fixtures.network import HOST
from fixtures.processes import run
from fixtures.server import server_command
from fixtures.users import STRANGER, acting_as, launcher_as, root_only
from fixtures.wire import Client, assert_closed, query, refused, startup

pytestmark = linux_only

NOBODY = pwd.getpwnam("nobody")


@pytest.fixture(params=["unix", "tcp", "mapped"])
def route(request):
    return request.param


@pytest.fixture
def serve(start_server, folder):
    folder.chmod(0o777)
    return lambda *options, **keywords: start_server("--workers", 1, "--socket-dir", folder,
                                                     *options, **keywords)


@pytest.fixture
def dial(stack, folder, route):
    """dial(SERVER, UID, GID, GROUPS) connects by each route in turn, as that user."""
    def connect(server, *ids):
        address = {"unix": f"{folder}/.s.PGSQL.{server.port}", "tcp": (HOST, server.port),
                   "mapped": (f"::ffff:{HOST}", server.port)}[route]
        if not ids:
            return Client(stack, address)
        with acting_as(*ids):
            return Client(stack, address)
    return connect


def test_its_own_user_gets_in(serve, dial):
    assert dial(serve()).start().run("SELECT 1") == [["1"]]


@root_only
def test_another_user_is_refused_and_told_the_option(serve, dial, workers):
    server = serve("--workers", workers)
    listener, stranger = server.connect("LISTEN c"), dial(server, STRANGER)
    stranger.send(startup() + query("NOTIFY c, 'forged'"))
    assert_closed(stranger, "28000", f"user {STRANGER} is not allowed.*--allow-user {STRANGER}")
    server.connect("NOTIFY c, 'true'")
    assert listener.hear(1) == ["true"]


@root_only
def test_an_ordinary_users_server_lets_in_that_user_and_root(serve, dial):
    server = serve(launcher=launcher_as(NOBODY.pw_uid))
    dial(server).start()
    dial(server, NOBODY.pw_uid).start()
    with refused("28000", "not allowed"):
        dial(server, STRANGER).start()


@root_only
@pytest.mark.parametrize("options, uid", [
    (["--allow-user", 1, "--allow-user", STRANGER], STRANGER),
    (["--allow-user", "nobody"], NOBODY.pw_uid),
    (["--allow-group", NOBODY.pw_gid], NOBODY.pw_uid)], ids=["number", "name", "group"])
def test_an_option_lets_in_that_user_and_no_other(serve, dial, options, uid):
    server = serve(*options)
    dial(server, uid, STRANGER).start()
    with refused("28000", "not allowed"):
        dial(server, STRANGER + 1).start()


@root_only
@pytest.mark.parametrize("ids", [(777, []), (STRANGER, [5, 777])], ids=["own", "supplementary"])
def test_the_groups_of_a_process_count_only_on_the_unix_socket(serve, dial, route, ids):
    client = dial(serve("--allow-group", 777), STRANGER, *ids)
    if route == "unix":
        client.start()
    else:
        with refused("28000", "not allowed"):
            client.start()


@root_only
def test_a_private_network_trusts_every_client_on_tcp(serve, dial, route):
    client = dial(serve("--private-network"), STRANGER)
    if route == "unix":
        with refused("28000", "not allowed"):
            client.start()
    else:
        client.start()


@pytest.mark.parametrize("option", ["--allow-user", "--allow-group"])
def test_a_name_that_does_not_exist_stops_the_start(option):
    assert "called 'no such'" in run(*server_command(option, "no such"), status=1).log


@pytest.mark.parametrize("ending", ["close", "reset", "reset, and its port listens"])
def test_a_client_that_has_gone_is_not_taken_for_root(stack, serve, ending):
    """The kernel gives uid 0 for what is left of a closed socket."""
    server = serve()
    listener = server.connect("LISTEN c")
    worker, = server.workers()
    server.pause_worker(worker)
    # Binding gives it a port that no other connection shares.
    gone = socket.create_connection((HOST, server.port), source_address=(HOST, 0))
    address = gone.getsockname()
    gone.sendall(startup() + query("NOTIFY c, 'forged'"))
    if ending != "close":
        gone.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    gone.close()
    if "listens" in ending:
        stack.enter_context(socket.create_server(address))
    server.resume_worker(worker)
    server.wait_for_log("cannot tell which user this client is")
    server.connect("NOTIFY c, 'true'")
    assert listener.hear(1) == ["true"]


def test_a_client_that_has_only_stopped_sending_is_known(serve):
    server = serve()
    worker, = server.workers()
    server.pause_worker(worker)
    client = server.dial()
    client.send(startup())
    client.sock.shutdown(socket.SHUT_WR)
    server.resume_worker(worker)
    client.finish()


@root_only
def test_a_user_that_its_namespace_does_not_map_is_not_its_own(serve, dial):
    """There the server's uid is the one that the kernel also gives for every unmapped user."""
    with open("/proc/sys/kernel/overflowuid") as file:
        unshare = [installed("unshare"), f"--map-user={int(file.read())}"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("needs user namespaces")
    with refused("28000", "no id in the server's user namespace"):
        dial(serve(launcher=unshare), STRANGER).start()
