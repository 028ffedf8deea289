# shellcheck shell=bash
# test_prometheus: a real node_exporter serves cudasmoke's files, and promtool judges them and the
# alert rules. The caller has sourced setup.sh, and set `cudasmoke` (the program) and `work` (a
# temporary folder).

# A subshell, so that its trap and variables are its own.
# shellcheck disable=SC2154
test_prometheus() (
  set -euo pipefail
  PATH=$PATH:$deps/debian/usr/bin
  if ! have promtool || ! have prometheus-node-exporter; then
    # Unpacked, since installing these packages would start their services.
    make_deps_folder
    unpack_debian_packages prometheus prometheus-node-exporter
  fi
  have curl || system_install curl curl
  folder=$work/prometheus
  rules=$root/deploy/prometheus/cudasmoke.rules.yml
  mkdir -p "$folder"

  # publish NAME ARGUMENTS...: any verdict will do, but not bad usage.
  publish() {
    "$cudasmoke" "${@:2}" --format prometheus --output "$folder/$1.prom" || (($? == 1 || $? == 3)) ||
      die "cudasmoke ${*:2} wrote no metrics"
    promtool check metrics <"$folder/$1.prom" || die "promtool refuses the metrics of ${*:2}"
  }
  publish bench show "$root/examples/bench.json"
  sed 's|"host": "[^"]*"|"host": "a\\"b\\\\c\\n</script>"|' "$root/examples/healthy.json" |
    publish odd show -
  CUDA_VISIBLE_DEVICES='' publish failed check
  publish fleet report "$root/examples" --now 2100-01-01

  prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
    --collector.textfile --collector.textfile.directory="$folder" 2>"$folder/log" &
  exporter=$!
  trap 'kill "$exporter"; wait "$exporter" || true' EXIT
  for _ in {1..100}; do
    address=$(grep -so -m 1 '127\.0\.0\.1:[1-9][0-9]*' "$folder/log") && break
    sleep 0.1
  done
  [[ -n $address ]] || die "node_exporter did not start: $(<"$folder/log")"
  curl -sSf --noproxy '*' "http://$address/metrics" >"$folder/scraped"

  grep -qx 'node_textfile_scrape_error 0' "$folder/scraped" || die "$(<"$folder/log")"
  written=$(cat "$folder"/*.prom | grep -c '^cudasmoke_')
  served=$(grep -c '^cudasmoke_' "$folder/scraped")
  ((served == written)) || die "node_exporter served $served of $written series: $(<"$folder/log")"
  grep -qF 'host="a\"b\\c\\x0a</script>"' "$folder/scraped" || die "the odd host name was changed"
  grep -q '^cudasmoke_verdict{.*verdict="failed"} 1$' "$folder/scraped" || die "no failure was served"

  while read -r name; do
    grep -q "^${name}[{ ]" "$folder/scraped" || die "the rules use $name, which nothing wrote"
  done < <(grep -o 'cudasmoke_[a-z_]*' "$rules")
  promtool check rules "$rules" >&2 || die "promtool refuses the rules"
  promtool test rules "${rules%.yml}.test.yml" >&2 || die "the rules' tests fail"
  say "node_exporter served $served series, and promtool accepts them and the rules"
)
