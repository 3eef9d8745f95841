test('common', executable('common-test', 'common.c', dependencies: [common_dep, check_dep]),
  suite: ['common', 'core'], timeout: 120)
