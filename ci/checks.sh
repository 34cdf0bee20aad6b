# shellcheck shell=bash
# The checks that ci/test, ci/full and the sweeps share. Source ci/lib.sh first.
# shellcheck disable=SC2154 # ci/lib.sh sets these variables.

# cells REPORT ARGUMENT...: runs cells of the matrix, each with its control.
cells() {
  mkdir -p "$reports"
  link_tests --no-skips --controls --json "$reports/$1.json" --junit "$reports/$1.xml" "${@:2}"
}

# scenarios ARGUMENT...: runs those of link-tests/tests/scenarios that the arguments choose.
scenarios() { (cd link-tests && cargo test --locked --test scenarios -- "$@"); }

# check_core DIR: the tests of the core, on one libtorch.
check_core() { LIBTORCH=$1 cargo test --quiet --locked -p tensorlink-sys --test torch; }

# check_features DIR: the tests of the additive features that need no Python, on one libtorch.
check_features() {
  LIBTORCH=$1 cargo test --quiet --locked -p tensorlink-sys --features "$all_features" --test api
}

# check_leaks DIR: a short run of the leak test under valgrind.
check_leaks() {
  local runner
  runner="target.'cfg(unix)'.runner = 'valgrind --quiet --error-exitcode=1 --undef-value-errors=no"
  runner+=" --suppressions=ci/valgrind.supp --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite'"
  LIBTORCH=$1 LEAK_ROUNDS=100 cargo test --quiet --config "$runner" -p tensorlink-sys --features "$all_features" --test leaks
}

# check_install DIR [ARGUMENT...]: the core's tests, and two cells with their controls, on one shared libtorch.
check_install() {
  check_core "$1" &&
    link_tests --no-skips --controls --libtorch "$1" --exact "${@:2}" shared/product/{O0-off-bfd,Oz-fat-lld}
}

# test_tensorflow DIR: the API's tests on one TensorFlow.
test_tensorflow() {
  TENSORFLOW_DIR=$1 TF_CPP_MIN_LOG_LEVEL=3 \
    cargo test --quiet --locked -p tensorlink-sys --no-default-features --features tensorflow --test tensorflow
}

# check_tensorflow DIR [ARGUMENT...]: those, and two cells with their controls.
check_tensorflow() {
  test_tensorflow "$1" &&
    link_tests --no-skips --controls --tensorflow "$1" --exact "${@:2}" \
      tensorflow/product/O0-off-bfd tensorflow/task/custom-op-O3-off-lld
}

# Prints the folder in which runs note what has passed. Its name changes with every file but the documents,
# and with the static install that is named.
progress_dir() {
  local sum
  sum=$(git ls-files -z --cached --others --exclude-standard -- ':!*.md' | sort -zu | xargs -0 sha256sum 2>/dev/null) || true
  sum=$(sha256sum <<<"$sum${TENSORLINK_TEST_STATIC:-}")
  echo "$cache/progress-1/${sum:0:16}"
}

# sweep NAME CHECK [--again] RELEASE...: runs `CHECK RELEASE REPORT`, which prints a row of a table, on each release
# that has not yet passed with this code. It prints the rows, and fails if a release did.
sweep() {
  local results check=$2 release status=0
  results=$(progress_dir)/$1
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

# Gives `needs_debian` a file in which to name the skips of this run, unless it is part of a larger one.
start_skips() {
  [[ -z ${SKIPS_FILE:-} ]] || return 0
  mkdir -p "$reports"
  export SKIPS_FILE=$reports/skips.txt
  : >"$SKIPS_FILE"
}

# Ends a run in which nothing failed. A skip is never called a pass.
conclude() {
  if [[ -s $SKIPS_FILE ]]; then
    step "nothing failed, but these checks did not run"
    sort -u "$SKIPS_FILE" >&2
  else
    step "all passed"
  fi
}
