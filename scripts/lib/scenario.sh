# shellcheck shell=bash
# For the tests that are written in shell. The caller has sourced setup.sh.
# shellcheck disable=SC2154

# Sets work to a temporary folder that goes when the script ends.
make_work_folder() {
  ((EUID == 0)) || die "this needs root, to make namespaces"
  umask 022
  work=$(mktemp -d)
  chmod 755 "$work"
  trap 'rm -rf "$work"' EXIT
}

fail() {
  say "FAILED: $*"
  exit 1
}

passed() {
  say "ok: $*"
  echo "$*" >>"$work/passed"
}

summarise() { echo "$(wc -l <"$work/passed") passed, 0 failed"; }

# expect STATUS COMMAND...  leaves what it printed in $printed.
expect() {
  local status=0
  printed=$("${@:2}" 2>&1 </dev/null) || status=$?
  ((status == $1)) || fail "${*:2} gave status $status, not $1:"$'\n'"$printed"
}

# on_fakes [NAME=VALUE...] COMMAND...  with the libraries that stage-fakes left
on_fakes() {
  local variables
  mapfile -t variables <"$work/fakes.env"
  env -i PATH=/usr/bin:/bin "${variables[@]}" "$@"
}

# shows PATTERN...  in what the last command of expect printed
shows() {
  local pattern
  for pattern; do grep -Eq -- "$pattern" <<<"$printed" || fail "no /$pattern/ in:"$'\n'"$printed"; done
}

check_needs_only_old_glibc() {
  local file newest
  for file; do
    expect 0 readelf --wide --dynamic --version-info "$file"
    ! grep -E 'RPATH|RUNPATH' <<<"$printed" || fail "$file has a library path of its own"
    ! grep NEEDED <<<"$printed" | grep -Ev '\[(lib(c|m|dl|rt|pthread)|ld-linux.*)\.so\.[0-9]\]' ||
      fail "$file needs more than glibc"
    newest=$(grep -o 'GLIBC_[0-9.]*' <<<"$printed" | sort -V | tail -n 1)
    printf '%s\n' "$newest" GLIBC_2.17 | sort -C -V || fail "$file needs $newest"
  done
}

eventually() {
  local end=$((SECONDS + 120))
  until printed=$("$@" 2>&1); do
    ((SECONDS < end)) || fail "$* never succeeded: $printed"
    sleep 0.3
  done
}

# with_own_mounts FUNCTION [UNSHARE OPTION...]  Whatever the function starts ends with it.
with_own_mounts() {
  local script
  script=$(mktemp -p "$work")
  {
    echo "set -euo pipefail"
    declare -p root deps work cudasmoke
    declare -f
    echo "$1"
  } >"$script"
  unshare --mount --pid --fork --mount-proc --kill-child "${@:2}" bash "$script"
}

# isolated FUNCTION  The same, with a host name and a loopback network of its own.
isolated() {
  have ip || system_install iproute2 iproute
  # Name lookups fail on a machine whose only address is 127.0.0.1.
  with_own_mounts "hostname localhost; ip link set lo up; ip address add 127.0.0.2/8 dev lo; $1" \
    --uts --net
}

# overlay FOLDER [LAYER]  Within those: keeps writes from reaching FOLDER, and adds LAYER's files.
overlay() {
  local scratch
  scratch=$(mktemp -d -p "$work")
  mount -t tmpfs tmpfs "$scratch"
  mkdir "$scratch"/{upper,work}
  mount -t overlay overlay -o "lowerdir=${2:+$2:}$1,upperdir=$scratch/upper,workdir=$scratch/work" "$1"
}
