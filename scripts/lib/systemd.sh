# shellcheck shell=bash
# test_systemd: systemd-analyze reads the units, and the service's command line runs. The caller is
# as for slurm.sh.
# shellcheck disable=SC2154

test_systemd() {
  local units=$root/deploy/systemd command
  have systemd-analyze || system_install systemd systemd
  # It passes a unit with a misspelt key, and only says so.
  expect 0 systemd-analyze verify --man=no "$units"/cudasmoke-nightly.{service,timer}
  [[ $printed != *cudasmoke* ]] || fail "systemd-analyze complains: $printed"
  passed "systemd-analyze verifies the service and the timer"

  command=$(sed -n 's/^ExecStart=//p' "$units/cudasmoke-nightly.service")
  expect 0 on_fakes "PATH=${cudasmoke%/*}" "CUDASMOKE_DIR=$work/systemd" \
    "CUDASMOKE_NIGHTLY_OPTIONS=--node timed launch.latency" /bin/sh -c "$command"
  expect 0 "$cudasmoke" report "$work/systemd" --format json
  shows '"timed"'
  passed "the service's command stores a record"
}
