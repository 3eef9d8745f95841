"""The fixtures that every suite may use. Whatever one starts has ended when its test ends.

`meson test` runs each folder of Python tests through pytest. To run some by hand:

    meson compile -C build
    BUILD_DIR=build pytest tests/server -k admission
"""

import contextlib
import signal
from functools import partial

import pytest

from fixtures import tap
from fixtures.buses import Bus
from fixtures.nats import Nats
from fixtures.postgres import Postgres
from fixtures.processes import Process, scratch_folder
from fixtures.server import Server
from fixtures.waiting import PATIENCE


def pytest_addoption(parser):
    parser.addoption("--tap", action="store_true",
                     help="report each test in TAP on stdout, and all else on stderr")
    parser.addoption("--port", type=int,
                     help="for test_drivers.py: use the server at this port of 127.0.0.1")
    parser.addoption("--shared-library",
                     help="for test_symbols.py: check this library, not the build's")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if config.getoption("tap"):
        config.pluginmanager.register(tap.Reporter())


@pytest.fixture(autouse=True)
def time_limit():
    """Fails a test that hangs in a call with no deadline, so that its clean-up still runs."""
    previous = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test took too long"))
    signal.alarm(5 * PATIENCE)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, previous)


@pytest.fixture
def stack():
    """The test's clean-up, which runs in reverse: a client ends before its server."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def module_stack():
    """The clean-up of what the tests of one file share."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def folder(stack):
    """An empty directory."""
    return scratch_folder(stack)


@pytest.fixture
def start(stack):
    """start(PROGRAM, ARGUMENT...) returns a running Process."""
    return partial(Process, stack)


@pytest.fixture
def create_bus(stack):
    """create_bus(OPTION...) returns a new Bus. The options are those of `nudgectl create`."""
    return partial(Bus, stack)


@pytest.fixture
def bus(create_bus):
    return create_bus()


@pytest.fixture
def start_server(stack):
    """start_server(OPTION...) returns a nudge-server that is listening."""
    return partial(Server, stack)


@pytest.fixture
def start_nats(stack):
    """start_nats(CONFIGURATION) returns a NATS server that is ready."""
    return partial(Nats, stack)


@pytest.fixture
def nats(start_nats):
    return start_nats()


@pytest.fixture(scope="module")
def postgres(module_stack):
    """One PostgreSQL for all the tests of a file, because initdb is slow."""
    return Postgres(module_stack)
