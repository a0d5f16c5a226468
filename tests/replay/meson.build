unit_tests += {'analysis': files('test_analysis.c')}

test('replay', nmreplay, args: ['test', meson.current_source_dir()], timeout: 300, suite: 'unit')
