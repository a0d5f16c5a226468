project(
  'nmreplay',
  'c',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_DEFAULT_SOURCE',
  '-DNMR_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

# For the source alone; tests build with the default warnings.
strict_args = ['-Wconversion', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla']

libraries = [
  dependency('unicorn', version: '>= 2.0.1', include_type: 'system'),
  dependency('capstone', include_type: 'system'),
  cc.find_library('Zydis', has_headers: ['Zydis/Zydis.h']),
  dependency('lua5.4', 'lua-5.4', 'lua54', 'lua', version: '>= 5.4', include_type: 'system'),
  dependency('jansson', include_type: 'system'),
  dependency('zlib', include_type: 'system'),
  cc.find_library('m', required: false),
]
includes = include_directories('.', 'include')

sources = []
subdir('base')
subdir('emu')
subdir('loader')
subdir('hooks')
subdir('scenarios')

library = static_library(
  'nmreplay',
  sources,
  c_args: strict_args,
  include_directories: includes,
  dependencies: libraries,
)
nmreplay_dep = declare_dependency(
  link_with: library,
  include_directories: includes,
  dependencies: libraries,
)

cli_sources = []
subdir('cli')
nmreplay = executable('nmreplay', cli_sources, c_args: strict_args, dependencies: nmreplay_dep)

subdir('tests')
