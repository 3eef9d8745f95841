pytest_suites += {'layers': {'libnudge.a': libnudge.get_static_lib()}}
