lib_sources += files(
  'attribution.c',
  'cgroup_correction.c',
  'cgroup_sampler.c',
  'cgroup_support.c',
  'cgroup_totals.c',
  'cgroup_values.c',
  'coverage.c',
  'cpu_times.c',
  'ring.c',
  'tally.c',
)

libbpf = dependency('libbpf', version: '>= 1.0', required: get_option('bpf'), include_type: 'system')
bpf_compiler = find_program('clang', native: true, required: get_option('bpf'))
has_bpf = libbpf.found() and bpf_compiler.found()

if has_bpf
  # For this target clang does not look where the system keeps libbpf's and the kernel's headers.
  bpf_headers = libbpf.get_variable(pkgconfig: 'includedir')
  switches_object = custom_target(
    'switches.bpf.o',
    input: 'switches.bpf.c',
    output: 'switches.bpf.o',
    depfile: 'switches.bpf.d',
    command: [
      bpf_compiler,
      '--target=' + (host_machine.endian() == 'little' ? 'bpfel' : 'bpfeb'),
      '-mcpu=v2', # The verifier of Linux 5.10 loses the bounds of some 32-bit jumps.
      '-O2',
      '-g', # The maps are described in BTF.
      '-ffile-prefix-map=' + meson.project_source_root() + '=.',
      '-fdebug-compilation-dir=.',
      '-Wall',
      '-Wextra',
      get_option('werror') ? '-Werror' : [],
      '-I' + meson.project_source_root() / 'lib',
      '-idirafter' + bpf_headers,
      '-idirafter' + bpf_headers / host_machine.cpu_family() + '-linux-gnu',
      ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    ],
  )
  lib_sources += files('bpf_program.c', 'bpf_sampler.c', 'kernel_layout.c')
  lib_sources += custom_target(
    'switches_object.c',
    input: switches_object,
    output: 'switches_object.c',
    capture: true,
    command: [
      'sh',
      '-c', '''echo '#include <stddef.h>'
        echo '_Alignas(8) const unsigned char switches_object[] = {'
        od -An -v -tu1 "$0" | sed 's/[0-9][0-9]*/&,/g'
        echo '}; const size_t switches_object_size = sizeof(switches_object);' ''',
      '@INPUT@',
    ],
  )
  lib_dependencies += libbpf
  lib_c_args += '-DHAVE_BPF'
endif
