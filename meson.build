project('trefoil', 'cpp', version: '0.1.0', license: 'MIT', meson_version: '>= 1.0', default_options: ['buildtype=release'])

cargo = find_program('cargo')
llvm_config = find_program(get_option('llvm-config'))

prefix = get_option('prefix')
compiler_dir = get_option('libexecdir') / 'trefoil'
soname = 'libtrefoil.so.0'
library = 'libtrefoil.so.' + meson.project_version()

cargo_env = environment({
  'CARGO': cargo.full_path(),
  'CXX': ' '.join(meson.get_compiler('cpp').cmd_array()),
  'LIBCLC': get_option('libclc'),
  'LLVM_CONFIG': llvm_config.full_path(),
  'TREFOIL_COMPILER_PATH': prefix / compiler_dir / 'trefoil-compile',
})

cargo_env.set('BACKENDS', ','.join(get_option('backends')))
assert(get_option('backends') != [], 'At least one backend is needed')

# Older versions reject SPIR-V that the compiler writes.
spirv_tools = dependency('SPIRV-Tools', version: '>= 2025.1', required: get_option('system-spirv-tools'))
if spirv_tools.found()
  cargo_env.set('SPIRV_TOOLS_LIBDIR', spirv_tools.get_variable('libdir'))
endif

# Cargo knows what is stale, so it is always asked.
products = custom_target(
  'cargo',
  command: [
    files('scripts/meson-cargo'),
    meson.current_source_dir(),
    meson.current_build_dir() / 'target',
    get_option('optimization') in ['0', 'g'] ? 'debug' : 'release',
    'libtrefoil.so', '@OUTPUT0@',
    'trefoil-compile', '@OUTPUT1@',
    'trefoil', '@OUTPUT2@',
    'examples/hello', '@OUTPUT3@',
  ],
  output: [library, 'trefoil-compile', 'trefoil', 'hello'],
  env: cargo_env,
  console: true,
  build_always_stale: true,
  install: true,
  install_dir: [get_option('libdir'), compiler_dir, get_option('bindir'), false],
)
install_symlink(soname, pointing_to: library, install_dir: get_option('libdir'))
install_subdir('include', install_dir: get_option('includedir') / 'trefoil', strip_directory: true)
install_man('cli/trefoil.1')

# The dynamic linker finds a system library by name, whichever architecture the application has.
icd_dir = get_option('icd-dir') != '' ? get_option('icd-dir') : get_option('sysconfdir') / 'OpenCL' / 'vendors'
installed_icd = configure_file(
  input: 'frontend/trefoil.icd.in',
  output: 'installed.icd.txt',
  configuration: {'LIBRARY': prefix == '/usr' ? soname : prefix / get_option('libdir') / soname},
)
install_data(installed_icd, rename: 'trefoil.icd', install_dir: icd_dir)

# The build folder is a vendors folder too, for `meson devenv` and `meson test`.
configure_file(input: 'frontend/trefoil.icd.in', output: 'trefoil.icd', configuration: {'LIBRARY': products[0].full_path()})
uninstalled = environment({'OCL_ICD_VENDORS': meson.current_build_dir() + '/'})
uninstalled.prepend('PATH', meson.current_build_dir())
meson.add_devenv(uninstalled)

# Before Meson 1.4, a test's program cannot be the output of a custom target.
run = find_program('env')
test('hello', run, args: [products[3].full_path()], env: uninstalled, depends: products)
test('devices', run, args: [products[2].full_path(), 'devices'], env: uninstalled, depends: products)
