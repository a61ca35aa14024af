# shellcheck shell=bash
# Sourced by the scripts beside this folder: where things are, and the steps that several of them take.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
venv=$root/.cache/venv
build_dir=$root/build

# Debian 12's own Go cannot build franz-go. Any Go from 1.21 on fetches the toolchain that go.mod names.
backported_go=1.23
export PATH=$venv/bin:/usr/lib/go-$backported_go/bin:$PATH:/usr/sbin:/sbin
export GOTOOLCHAIN=auto

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# configure [CMAKE OPTION]...
configure() { cmake -S "$root" -B "$build_dir" -G Ninja --log-level=WARNING "$@" >&2; }

configure_with_tests() { configure -DDAFTAR_TESTS=ON -DDAFTAR_BENCHMARKS=ON; }

# configure_sanitized SANITIZERS [CMAKE OPTION]...
configure_sanitized() {
  configure -DDAFTAR_TESTS=ON -DCMAKE_BUILD_TYPE=Sanitized -DDAFTAR_SANITIZE="$1" "${@:2}"
}

# build TARGET...   One job a core: Ninja's default of two more only adds to the memory that g++ needs.
build() { ninja -C "$build_dir" -j "$(nproc)" "$@" >&2; }

# mirror_of SUITE   The Debian mirror that apt uses for that suite; empty if it has none.
mirror_of() {
  # shellcheck disable=SC2016  # apt expands it.
  apt-get indextargets --format '$(REPO_URI)' "Codename: $1" 'Identifier: Packages' 'Component: main' | sed -n 1p
}
