# shellcheck shell=bash
# Shared by the scripts in this folder.

# Where libraries, tools and build products are kept between runs.
cache=${TENSORLINK_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tensorlink}
export TENSORLINK_TEST_CACHE=$cache

step() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS" >&2; }

fail() {
  echo "error: $*" >&2
  exit 1
}

# Waits for the jobs with these process IDs, and fails as soon as one has.
wait_for() {
  local job running
  while (($#)); do
    sleep 1
    running=()
    for job; do
      # `wait -n` would miss a job that has already ended.
      if kill -0 "$job" 2>/dev/null; then running+=("$job"); else wait "$job" || return; fi
    done
    set -- "${running[@]}"
  done
}

# Ends every process below the one with this ID.
stop_descendants() {
  local child
  for child in $(pgrep -P "$1"); do
    kill -STOP "$child" 2>/dev/null || continue
    stop_descendants "$child"
    kill -KILL "$child"
  done
}

# Prints those of the named Debian packages that are not installed.
missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
  done
}

install_packages() {
  local missing sudo=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  command -v apt-get >/dev/null || fail "this needs Debian's packages: ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  echo "installing ${missing[*]}" >&2
  "${sudo[@]}" apt-get -qq update
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
rust_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$checkout/Cargo.toml")
# shellcheck disable=SC2034 # The other scripts use these.
tools=$cache/tools oldest_rust=$cache/rust-$rust_version static_libtorch=$cache/static-libtorch-2.6.0

# shellcheck disable=SC2034
all_features=ops,autograd,jit,aoti,accelerators

# Drops the caller's settings, and keeps build products in the cache.
isolate() {
  unset "${!LIBTORCH@}" TENSORFLOW_DIR TF_RUST_DOWNLOAD_DIR RUSTFLAGS DOCS_RS TENSORLINK_{RUNTIME_PATH,REQUIRE,BACKENDS,STATIC_KEEP,EXTRA_LIBS}
  export CARGO_TARGET_DIR=$cache/target TENSORLINK_CACHE_DIR=$cache/shims CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0
  cd "$checkout" || exit
}

is_cache_small() { [[ ! -d $cache ]] || (($(du -sm "$cache" | cut -f1) <= 23800)); }

# Old builds pile up. This keeps the cache under 25 GB, and drops first what is quickest to make again.
prune() {
  if is_cache_small; then return; fi
  rm -f "$cache"/shims/v1/*.a
  local dir
  for dir in work target shims; do
    if is_cache_small; then return; fi
    rm -rf "${cache:?}/$dir"
  done
}

# check_features DIR: the tests of the additive features that need no Python, on one libtorch.
check_features() {
  LIBTORCH=$1 cargo test --quiet -p tensorlink-sys --features "$all_features" --test api
}

# check_leaks DIR: a short run of the leak test under valgrind.
check_leaks() {
  local runner
  runner="target.'cfg(unix)'.runner = 'valgrind --quiet --error-exitcode=1 --undef-value-errors=no"
  runner+=" --suppressions=ci/valgrind.supp --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite'"
  LIBTORCH=$1 LEAK_ROUNDS=100 cargo test --quiet --config "$runner" -p tensorlink-sys --features "$all_features" --test leaks
}

# check_install DIR: the core's tests, and two cells with a control, on one shared libtorch.
check_install() {
  LIBTORCH=$1 cargo test --quiet -p tensorlink-sys --test torch &&
    cargo link-tests --no-skips --libtorch "$1" --exact "${@:2}" \
      shared/product/O0-off-bfd shared/product/Oz-fat-lld shared/control/c10-O3-off-lld
}

# test_tensorflow DIR: the API's tests on one TensorFlow.
test_tensorflow() {
  TENSORFLOW_DIR=$1 TF_CPP_MIN_LOG_LEVEL=3 \
    cargo test --quiet --locked -p tensorlink-sys --no-default-features --features tensorflow --test tensorflow
}

# check_tensorflow DIR: those, and two cells with a control.
check_tensorflow() {
  test_tensorflow "$1" &&
    cargo link-tests --no-skips --tensorflow "$1" --exact "${@:2}" \
      tensorflow/product/O0-off-bfd tensorflow/task/custom-op-O3-off-lld tensorflow/control/plain-custom-op-O3-off-lld
}

# sweep NAME CHECK [--again] RELEASE...: runs `CHECK RELEASE REPORT`, which prints a row of a table, on each release
# that an interrupted run has not passed. It prints the rows, and fails if a release did.
sweep() {
  local results=$cache/$1-1 check=$2 release status=0
  shift 2
  if [[ ${1:-} == --again ]]; then
    rm -rf "$results"
    shift
  fi
  mkdir -p "$results"
  for release; do
    [[ $release =~ ^([0-9.]+|gpu)$ ]] || fail "$release is not a release, such as 2.15.0"
    if [[ ! -s $results/$release.row ]]; then
      step "$release"
      "$check" "$release" "$results/$release.json" >"$results/$release.row" 2>"$results/$release.log" || status=1
    fi
    grep . "$results/$release.row" || echo "| $release | FAILED: see $results/$release.log |"
  done
  return "$status"
}

# verdicts REPORT: the last two columns of such a row, for the cells and for the controls.
verdicts() {
  jq -r '[false, true] as $kinds | [$kinds[] as $kind | [.cells[] | select(.control == $kind) | .verdict] | join(", ")] | join(" | ")' "$1"
}
