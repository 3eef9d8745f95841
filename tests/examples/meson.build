examples = {'nudgectl': nudgectl}
foreach program : example_programs
  examples += {program.name(): program}
endforeach
pytest_suites += {'examples': examples}
