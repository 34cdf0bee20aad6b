# shellcheck shell=bash
# Shared by the scripts in this folder.

# Where libraries, tools and build products are kept between runs. The installs that a user fetched are elsewhere.
cache=$(realpath -ms -- "${TENSORLINK_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tensorlink-tests}")
export TENSORLINK_TEST_CACHE=$cache

step() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS" >&2; }

fail() {
  echo "error: $*" >&2
  exit 1
}

# forbid MESSAGE PATTERN COMMAND...: fails if a line that the command prints matches, or if the command fails or prints nothing.
forbid() {
  local said status=0
  said=$("${@:3}") || fail "this check could not run: ${*:3}"
  [[ -n $said ]] || fail "this check could not run, since its command printed nothing: ${*:3}"
  grep -E -- "$2" <<<"$said" || status=$?
  ((status == 1)) || fail "$1"
}

link_tests() { cargo --quiet link-tests "$@"; }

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

is_debian_12() { grep -qsx VERSION_CODENAME=bookworm /etc/os-release && grep -qsx ID=debian /etc/os-release; }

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

# apt_get_debian_13 deb|deb-src ARGUMENT...: runs apt-get on Debian 13's packages, from the mirror that the system uses.
# Its state is in the folder `apt` of the current one, so the system's own is left alone.
apt_get_debian_13() {
  local mirror private
  # shellcheck disable=SC2016 # apt expands these.
  mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' | awk '$1 == "bookworm" && !seen++ { print $2 }')
  rm -rf apt
  mkdir -p apt/lists/partial apt/cache apt/parts
  echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror:?apt has no mirror of Debian 12} trixie main" >apt/sources.list
  private=(-qq -o "Dir::Etc::sourcelist=$PWD/apt/sources.list" -o "Dir::Etc::sourceparts=$PWD/apt/parts"
    -o "Dir::State::lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt/cache" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${private[@]}" update
  apt-get "${private[@]}" "${@:2}"
}

conda=$(command -v micromamba || command -v mamba || command -v conda) || true

# conda_prefix DIR PACKAGE...: installs packages of conda-forge, unless an earlier run has.
conda_prefix() {
  [[ -f $1/complete ]] && return
  rm -rf "$1"
  mkdir -p "$(dirname "$1")"
  "$conda" create --yes --quiet --override-channels --channel conda-forge --prefix "$@" >/dev/null
  touch "$1/complete"
}

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
rust_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$checkout/Cargo.toml")
# shellcheck disable=SC2034 # The other scripts use these.
tools=$cache/tools oldest_rust=$cache/rust-$rust_version reports=$cache/reports
# shellcheck disable=SC2034
static_libtorch=${TENSORLINK_TEST_STATIC:-$cache/static-libtorch-2.6.0}

# needs_debian WHAT: succeeds on Debian 12. Elsewhere it names WHAT as a skip, which is an error in CI.
needs_debian() {
  if is_debian_12; then return 0; fi
  [[ -z ${CI:-} ]] || fail "this system is not Debian 12, and CI allows no skip: $1"
  echo "skipped, since this system is not Debian 12: $1" | tee -a "${SKIPS_FILE:-/dev/null}" >&2
  return 1
}

# tensorlink-tch has a feature `accelerators` too, which would add tch to a build of the workspace.
# shellcheck disable=SC2034
all_features=ops,autograd,jit,aoti,tensorlink-sys/accelerators

# Drops the caller's settings, and keeps build products in the cache.
isolate() {
  unset "${!LIBTORCH@}" TENSORFLOW_DIR TF_RUST_DOWNLOAD_DIR RUSTFLAGS DOCS_RS TENSORLINK_{RUNTIME_PATH,REQUIRE,BACKENDS,OLDEST_TORCH,STATIC_KEEP,STATIC_OPS,RECORD_OPS,BORROW,EXTRA_LIBS}
  export CARGO_TARGET_DIR=$cache/target TENSORLINK_CACHE_DIR=$cache/shims CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=0
  cd "$checkout" || exit
}

# Deletes the installs that only ci/full uses, but for the static build, which takes long to make.
drop_extra_installs() {
  local of_the_gate install
  rm -rf "$oldest_rust" "$cache"/{target/oldest,fuzz,models,fetched/tensorflow-and-cuda} \
    "$cache"/platforms/{mkl-*,nvcc-*,triton-*,torch-*-manylinux*,torch-*-macosx*,tensorflow-*,ziglang-*,ld64,sccache,glibc-*,windows-rust-*}
  of_the_gate=$(link_tests provide pinned && link_tests provide conda && link_tests provide tensorflow) || return 0
  for install in "$cache"/fetched/v1/*/; do
    [[ $of_the_gate == *"${install%/}"* ]] || rm -rf "$install"
  done
}

# Deletes the builds of this project's own crates. A fresh clone makes them again in any case, and their shims stay cached.
clean_own_crates() {
  local packages dir profile
  mapfile -t packages < <(cargo metadata --no-deps --format-version 1 | jq -r '"--package=" + .packages[].name')
  ((${#packages[@]})) || return 0
  for dir in "$cache"/{target,tch,work/slot0/target}; do
    for profile in dev release cells; do
      cargo clean --quiet --target-dir "$dir" --config 'profile.cells.inherits="release"' --profile "$profile" "${packages[@]}" || true
    done
  done
}

is_cache_small() {
  [[ ! -d $cache ]] || (($(du -s --block-size=MB --exclude='static-libtorch-*' "$cache" | grep -o '^[0-9]*') < 12000))
}

# Old builds pile up. This keeps the cache under 12 GB, and drops first what is quickest to make again.
prune() {
  if is_cache_small; then return; fi
  drop_extra_installs
  rm -f "$cache"/shims/v1/*.a
  clean_own_crates
  rm -rf "$cache"/work/slot[1-9]*
  local dir
  for dir in tch/{release,cells,suites} work/slot0/target/debug work/slot0 tch/debug work target shims tch slice; do
    if is_cache_small; then return; fi
    rm -rf "${cache:?}/$dir"
  done
}
