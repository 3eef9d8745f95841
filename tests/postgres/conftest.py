"""The fixtures that only the tests of pg_nudge use."""

import contextlib
import sys

import pytest

from fixtures.clusters import Cluster, Database, Template

# A busy machine must not end a wait. A test of these limits sets its own.
PATIENT = {"nudge.timeout": "1h", "nudge.order_timeout": "1h"}


@pytest.fixture(scope="session")
def template():
    if sys.platform != "linux":
        pytest.skip("these tests watch PostgreSQL's processes through Linux's /proc")
    with contextlib.ExitStack() as stack:
        yield Template(stack)


@pytest.fixture(scope="module")
def cluster(module_stack, template):
    """One for all the tests of a file."""
    return Cluster(module_stack, template, PATIENT).start()


@pytest.fixture
def new_cluster(stack, template):
    """new_cluster(SETTINGS) returns one for this test alone, which has not been started."""
    return lambda settings=None: Cluster(stack, template, PATIENT | (settings or {}))


@pytest.fixture
def db(stack, cluster):
    return Database(stack, cluster)


@pytest.fixture
def listener(db):
    """It hears all of `db`."""
    return db.listen()
