"""The option with which tests/ship/release checks an installed library."""


def pytest_addoption(parser):
    parser.addoption("--shared-library", help="check this library's symbols, not the build's")
