pytest_suites += {'ctl': bus_tools}
