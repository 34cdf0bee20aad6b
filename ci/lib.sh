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
