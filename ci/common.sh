# shellcheck shell=bash
# What the scripts in ci/ share. All of it prints to stderr: stdout belongs to the program that the caller runs.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
oldest_llvm=19
oldest_gcc=12

say() { printf '%s\n' "$*" >&2; }

# Status 2 is the lab's own for a missing part of the environment.
die() {
  say "error: $*"
  exit 2
}

has_command() { command -v "$1" >/dev/null; }

major_version() { "$1" --version 2>/dev/null | grep -oE '[0-9]+\.[0-9]+' | head -n 1 | cut -d . -f 1; }

# find_tool NAME OLDEST: prints NAME-OLDEST, NAME, or a later NAME-N, whichever is first found and new enough.
find_tool() {
  local name=$1 oldest=$2 candidate version
  for candidate in "$name-$oldest" "$name" $(seq -f "$name-%g" $((oldest + 1)) $((oldest + 20))); do
    has_command "$candidate" || continue
    version=$(major_version "$candidate") || true
    if ((${version:-0} >= oldest)); then
      printf '%s\n' "$candidate"
      return
    fi
  done
  return 1
}

llvm_tool() { find_tool "$1" "$oldest_llvm"; }

find_compiler() {
  if [[ -n ${CXX:-} ]]; then
    printf '%s\n' "$CXX"
  else
    llvm_tool clang++ || find_tool g++ "$oldest_gcc"
  fi
}

is_configured() { [[ -f $root/build/$1/build.ninja ]]; }

# configure PRESET [NAME=VALUE...]: runs CMake, unless the build folder already has these settings.
configure() {
  local preset=$1 setting options=()
  shift
  for setting in "$@"; do
    if ! is_configured "$preset" ||
      ! grep -qx "${setting%%=*}:[A-Z]*=${setting#*=}" "$root/build/$preset/CMakeCache.txt"; then
      options+=("-D$setting")
    fi
  done
  if is_configured "$preset"; then
    ((${#options[@]} > 0)) || return 0
  elif has_command ccache; then
    options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  fi
  (cd "$root" && CXX=$(find_compiler) cmake --preset "$preset" "${options[@]}") </dev/null >&2 ||
    die "CMake could not configure build/$preset"
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  cmake --build "$root/build/$preset" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}" \
    </dev/null >&2 || die "the build in build/$preset failed"
}

# Several scripts may start at once, and neither apt nor Ninja can share its work.
exclusively() {
  mkdir -p "$root/build"
  (
    if has_command flock; then flock 9; fi
    "$@" 9>&-
  ) 9>"$root/build/.lock"
}

# Builds release targets without asking for the tests' packages. A folder that has tests keeps them.
build_without_tests() {
  is_configured release || configure release LOCKSTEP_TESTS=OFF
  build release "$@"
}
