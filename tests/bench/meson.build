bench_read = executable('bench_read', 'read.c', dependencies: nmreplay_dep)
foreach name, size : {'bench_runs': '1', 'memory_is_flat': '--memory'}
  test(name, bench_read, args: [nmreplay, meson.project_source_root(), size], timeout: 300)
endforeach
