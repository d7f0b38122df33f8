# shellcheck shell=bash
# What each job needs, and how to get it. Needs are probed as tools and files, so that any distribution that has them
# will do; the names are Debian 12's, and name_here translates them for later releases.
# Source ci/common.sh first.

missing=()

# need PACKAGE PROBE...
need() {
  local package=$1
  shift
  "$@" >/dev/null || missing+=("$package")
}

# has_file PATTERN...: whether one of them matches below an installation prefix.
has_file() {
  local prefixes prefix pattern
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}/usr/local:/usr"
  for prefix in "${prefixes[@]}"; do
    for pattern in "$@"; do
      if compgen -G "$prefix/$pattern"; then return; fi
    done
  done
  return 1
}

has_header() { has_file "include/$1"; }
has_library() { has_file "lib/$1" "lib64/$1" "lib/*-linux-gnu/$1"; }
has_llvm_library() { has_library 'libLLVM-19*.so*' || has_library 'libLLVM-[2-9][0-9]*.so*'; }
has_lavapipe() { [[ -n ${VK_DRIVER_FILES:-${VK_ICD_FILENAMES:-}} ]] || has_file 'share/vulkan/icd.d/lvp_icd*.json'; }
has_validation_layer() {
  [[ -n ${VK_LAYER_PATH:-${VK_ADD_LAYER_PATH:-}} ]] || has_file 'share/vulkan/explicit_layer.d/*khronos_validation.json'
}

has_sanitizer_runtime() {
  local clang
  clang=$(llvm_tool clang) && compgen -G "$("$clang" -print-resource-dir)/lib/*/libclang_rt.asan*"
}

find_device_libraries() { has_file 'lib/*-linux-gnu/amdgcn/bitcode' 'lib/llvm-*/lib/clang/*/amdgcn/bitcode' '../opt/rocm/amdgcn/bitcode'; }

needs_of_lab() {
  need cmake has_command cmake
  need ninja-build has_command ninja
  need clang-19 find_compiler
  need libllvm19 has_llvm_library
  need spirv-tools has_header spirv-tools/libspirv.hpp
  need spirv-headers has_header spirv/unified1/spirv.core.grammar.json
  need libvulkan-dev has_header vulkan/vulkan_core.h
  need libvulkan1 has_library libvulkan.so.1
  need mesa-vulkan-drivers has_lavapipe
  need vulkan-validationlayers has_validation_layer
  need libcli11-dev has_header CLI/CLI.hpp
  need libfmt-dev has_header fmt/core.h
  need nlohmann-json3-dev has_header nlohmann/json.hpp
  need libtomlplusplus-dev has_header toml++/toml.h
  need libssl-dev has_header openssl/evp.h
}

needs_of_code_objects() {
  need clang-19 llvm_tool clang
  need lld-19 llvm_tool ld.lld
}

needs_of_kernels() {
  needs_of_code_objects
  need rocm-device-libs find_device_libraries
}

needs_of_glsl() { need glslang-tools has_command glslangValidator; }

is_gnu_parallel() { [[ $(parallel --version 2>/dev/null) == "GNU parallel"* ]]; }
needs_of_parallel() { need parallel is_gnu_parallel; }

# For `compare --profile`. Its test skips without it.
needs_of_profiler() { need linux-perf has_command perf; }

# What reads a report. Its tests skip without them.
needs_of_readers() {
  need chromium has_command chromium
  need cmark-gfm has_command cmark-gfm
  need libxml2-utils has_command xmllint
}

needs_of_tests() {
  need llvm-19 llvm_tool llvm-mc
  need libgtest-dev has_header gtest/gtest.h
  need libgmock-dev has_header gmock/gmock.h
  need librapidcheck-dev has_header rapidcheck.h
  need libbenchmark-dev has_header benchmark/benchmark.h
  need libmpfr-dev has_header mpfr.h
  needs_of_code_objects
  needs_of_parallel
  needs_of_glsl
}

needs_of_installing() {
  need git has_command git
  if has_command apt-get; then
    need dpkg-dev has_command dpkg-shlibdeps
    need file has_command file
  fi
}

needs_of_sanitizers() { need libclang-rt-19-dev has_sanitizer_runtime; }

needs_of_lint() {
  need clang-format-19 llvm_tool clang-format
  need clang-tidy-19 llvm_tool clang-tidy
  need shellcheck has_command shellcheck
}

# Debian 12 has no actionlint, but conda-forge does. Prints its path, or fails.
find_actionlint() {
  local prefix=${root:?}/build/actionlint
  command -v actionlint && return
  if [[ ! -x $prefix/bin/actionlint ]] && has_command micromamba; then
    say "Installing actionlint from conda-forge into build/actionlint"
    timeout 300 micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge actionlint \
      </dev/null >&2 || rm -rf "$prefix"
  fi
  command -v "$prefix/bin/actionlint"
}

find_missing() {
  local job
  missing=()
  for job in "$@"; do "needs_of_$job"; done
  ((${#missing[@]} == 0)) || mapfile -t missing < <(printf '%s\n' "${missing[@]}" | sort -u)
}

cannot_install() { die "$1. Install these Debian packages, or your distribution's equivalents: ${missing[*]}"; }

# name_here PACKAGE: what this release calls one of Debian 12's packages. Fails if it is not among $offered.
name_here() {
  local names=("$1") name
  case $1 in
    clang-*19 | lld-19 | llvm-19 | libllvm19 | libclang-rt-19-dev)
      mapfile -t names < <(seq -f "${1/19/%g}" "${oldest_llvm:?}" $((oldest_llvm + 20)))
      ;;
    rocm-device-libs) mapfile -t -O 1 names < <(seq -f "$1-%g" 17 40) ;;
    spirv-tools) names=(spirv-tools-dev spirv-tools) ;;
    linux-perf) names+=(linux-tools-generic) ;;
  esac
  for name in "${names[@]}"; do
    if grep -qxF "$name" <<<"$offered"; then
      printf '%s\n' "$name"
      return
    fi
  done
  return 1
}

# Prints the missing packages under this release's names. One that it lacks keeps its name, for apt-get to complain of.
packages_to_install() {
  local package offered
  offered=$(apt-cache pkgnames) || true
  {
    for package in "${missing[@]}"; do name_here "$package" || printf '%s\n' "$package"; done
    # g++ is enough to go on with, but the fuzzers need clang, and it builds faster.
    llvm_tool clang++ >/dev/null || name_here clang-19 || true
    llvm_tool ld.lld >/dev/null || name_here lld-19 || true
  } | sort -u
}

install_missing() {
  local as_root=() packages
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o Acquire::Retries=1 -o Acquire::http::Timeout=10
    -o Acquire::https::Timeout=10 -o DPkg::Lock::Timeout=60)
  has_command apt-get || cannot_install "packages are missing, and there is no apt-get"
  say "Missing, so installing with apt-get: ${missing[*]}"

  if (($(id -u) != 0)); then
    has_command sudo || cannot_install "packages are missing, and there is no sudo"
    as_root=(sudo)
    [[ -t 0 ]] || as_root+=(-n) # nobody is there to type a password
    "${as_root[@]}" true || cannot_install "packages are missing, and sudo refused"
  fi
  # One unreachable source need not matter, so only the installation decides.
  "${as_root[@]}" "${apt[@]}" update </dev/null >&2 || say "apt-get update failed; trying the lists that are here"
  mapfile -t packages < <(packages_to_install)
  say "Installing: ${packages[*]}"
  "${as_root[@]}" "${apt[@]}" install -y --no-install-recommends "${packages[@]}" </dev/null >&2 ||
    cannot_install "apt-get failed (is there a network, and is this Debian 12, Ubuntu 24.04 or later?)"
}

# provide JOB...: makes sure of what these jobs need. Each has a needs_of_ function above.
provide() {
  find_missing "$@"
  ((${#missing[@]} > 0)) || return 0
  install_missing
  find_missing "$@"
  ((${#missing[@]} == 0)) || cannot_install "apt-get finished, but some files are still not there"
}
