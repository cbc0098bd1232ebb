project(
  'pmu_exporter',
  'c',
  version: '2.0.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.56',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized'],
)

prefix = get_option('prefix')
data_dir = prefix / get_option('datadir') / 'pmu_exporter'
# The manual says /etc, which meson would choose only for the prefix /usr.
sysconf_dir = (prefix == '/usr/local' ? '/' : prefix) / get_option('sysconfdir')

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPMU_EXPORTER_VERSION="@0@"'.format(meson.project_version()),
  '-DPMU_DATADIR="@0@"'.format(data_dir),
  '-DPMU_SYSCONFDIR="@0@"'.format(sysconf_dir),
  cc.get_supported_arguments(
    '-fno-math-errno', # Makes sqrt() an instruction.
    '-Wconversion',
    '-Wformat=2',
    '-Wimplicit-fallthrough',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
  ),
  language: 'c',
)

cjson = dependency('libcjson', version: '>= 1.7.13', include_type: 'system')
libm = cc.find_library('m')
libnuma = cc.find_library('numa', has_headers: 'numa.h') # Debian 11 has no numa.pc.

subdir('events')
subdir('lib')
subdir('daemon')
subdir('conf')
subdir('systemd')
subdir('man')
subdir('completions')
subdir('tests')

summary({'BPF': has_bpf, 'pmu_top': has_top, 'Manuals': scdoc.found()}, bool_yn: true)
