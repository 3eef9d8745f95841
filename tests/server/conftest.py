"""The fixtures that only the tests of nudge-server use."""

import resource

import pytest

from fixtures.peers import Peer


@pytest.fixture(params=["2", "per-connection"])
def workers(request):
    """Runs a test once for each kind of --workers."""
    return request.param


@pytest.fixture
def allow_files(stack):
    """allow_files(COUNT) lets this test have so many files open."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)

    def allow(count):
        if limits[1] != resource.RLIM_INFINITY and limits[1] < count:
            pytest.skip(f"needs {count} open files")
        resource.setrlimit(resource.RLIMIT_NOFILE, (count, limits[1]))
    return allow


@pytest.fixture
def peer(stack, folder):
    """A C program that has created a small bus in `folder`, with 8 slots, and joined it."""
    return Peer(stack, folder)


@pytest.fixture
def serve_bus(start_server, peer, folder):
    """serve_bus(OPTION...) starts a server on the peer's bus."""
    def serve(*options, **keywords):
        return start_server("--workers", 1, "--bus", folder, *options, **keywords)
    return serve
