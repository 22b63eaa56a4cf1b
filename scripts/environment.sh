# shellcheck shell=bash
# Sourced first by every script: strict mode, the checkout as working directory, and how to build.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Programs that scripts/setup does not install on the system.
tools=$PWD/build-tools
export PATH=$PATH:$tools/usr/bin:$tools/kubernetes/bin

# The Node project that writes and tests the boards and the rules.
export generator=dashboards/generator

say() {
  printf '==> %s\n' "$*" >&2
}

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# helm_program MAJOR_VERSION: prints the path of that Helm, or fails.
helm_program() {
  local program
  for program in "$(command -v helm)" "$tools/helm$1/bin/helm"; do
    if [[ -x $program && $("$program" version --short) == "v$1."* ]]; then
      echo "$program"
      return
    fi
  done
  return 1
}

# configure DIRECTORY CMAKE_OPTION...: a build whose flags come from CMAKE_CXX_FLAGS alone.
configure() {
  cmake -S . -B "$1" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
    -DPOOLWATCH_BUILD_EXAMPLES=ON "${@:2}" >/dev/null
}

# configure_with_folly DIRECTORY CMAKE_OPTION...: the client alone, on the libraries that came with folly.
configure_with_folly() {
  configure "$1" -DCMAKE_PREFIX_PATH="$tools/folly" -DPOOLWATCH_FOLLY_PREFIX="$tools/folly" \
    -DPOOLWATCH_BUILD_AGENT=OFF -DPOOLWATCH_BUILD_EXAMPLES=OFF "${@:2}"
}

# configure_with_clang DIRECTORY FLAGS CMAKE_OPTION...: on g++'s standard library. By itself Clang
# would take the system's, which may be older.
configure_with_clang() {
  local gcc
  gcc=$(realpath "$(dirname "$(g++ -print-libgcc-file-name)")")
  configure "$1" -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_FLAGS="--gcc-install-dir=$gcc $2" "${@:3}"
}

# build DIRECTORY [TARGET...]
build() {
  ninja -C "$1" -j "$(nproc)" "${@:2}"
}
