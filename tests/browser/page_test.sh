#!/usr/bin/env bash
# Usage: page_test.sh STREAMJAM
# Loads the pages that --html writes in headless Chromium, and checks what they drew. Exits 77 without Chromium.
set -euo pipefail

streamjam=${1:?usage: page_test.sh STREAMJAM}
if ! command -v chromium >/dev/null; then
  echo "skipped: chromium is not on PATH"
  exit 77
fi
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
failures=0

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync --disable-dev-shm-usage --enable-logging=stderr
  "--window-size=1400,1000" "--user-data-dir=$work/profile")
# Chromium does not start as root with its sandbox on.
if ((EUID == 0)); then flags+=(--no-sandbox); fi

fail() {
  echo "FAIL: $page: $1" >&2
  failures=$((failures + 1))
}

has() { grep -qE -- "$1" "$work/$page.dom" || fail "nothing matches $1"; }
lacks() { if grep -qE -- "$1" "$work/$page.dom"; then fail "something matches $1"; fi; }
drew() { for count in "$@"; do has "data-$count=\"[1-9][0-9]*\""; done; }

# Loads $work/$1.html, which the checks that follow are then about.
load() {
  page=$1
  if ! timeout 120 chromium "${flags[@]}" --dump-dom "file://$work/$page.html" >"$work/$page.dom" 2>"$work/$page.log"; then
    cat "$work/$page.log" >&2
    fail "Chromium failed"
  fi
  has '<html[^>]* data-ready="true"'
  lacks '<html[^>]* data-error='
  # Script errors, and requests that the page's policy blocked, go to the console.
  if grep ':CONSOLE' "$work/$page.log" >&2; then fail "the console is not empty"; fi
}

# Prints the run's page with the JSON document on standard input as its data.
with_data() {
  local tag='<script type="application\/json" id="data">'
  sed "/^$tag/q" "$work/run.html"
  sed 's/</\\u003c/g'
  echo
  sed "1,/^$tag/d" "$work/run.html" | sed -n '/^<\/script>/,$p'
}

# Markup that was parsed would be dumped with its attributes quoted, and text is dumped with entities.
stayed_text() {
  lacks '<img src="x"'
  lacks '<html[^>]* data-injected'
  for name in "$@"; do has "&lt;/script&gt;&lt;img src=x onerror=[^ ]*&gt;$name"; done
}

"$streamjam" run forum-race --engine model --html "$work/run.html" >/dev/null
load run
drew timeline-spans sm-cells
has 'data-cycle-edges="2"'
has '<strong>Predicted, not measured'
has '<li>create side with cudaStreamNonBlocking'
has '<li><strong>or </strong>build chain'
has '<i class="queued">'

cat >"$work/late.yaml" <<EOF
streams: {side: blocking}
threads:
  t:
    steps: [{launch: slow, stream: side, takes: 300ms}, {launch: next}, {copy: to-host}, {callback: [{spin: 0}]}]
EOF
"$streamjam" run "$work/late.yaml" forum-race --engine model --html "$work/late.html" >/dev/null
load late
drew late-lines
has 'the legacy stream put it after kernel slow'
has '<i class="copy inferred">'
has '<i class="callback">'
has '>Expected</button>'

{
  echo '{"results": [{"scenario": "many", "verdict": "completes", "timeline": {"unit": "us", "sm_count": 1,'
  echo '"tracks": [{"name": "a", "kind": "stream"}, {"name": "b", "kind": "stream"}], "spans": ['
  awk 'BEGIN { for (n = 0; n < 1000000; ++n) printf "%s{\"track\":%d,\"name\":\"k\",\"begin\":%d,\"end\":%d}\n", n ? "," : "", n % 2, 2 * n, 2 * n + 1 }'
  echo ']}}]}'
} | with_data >"$work/million.html"
load million
has 'data-timeline-spans="1000000"'

"$streamjam" check forum-race --html "$work/check.html" >/dev/null
load check
drew cycle-edges timeline-spans
has '<td>launch consume in side</td>'
has '<tr><td class="number">1</td>'
has '<i class="queued">'

echo 'threads: {' >"$work/torn.yaml"
"$streamjam" check "$work/torn.yaml" --html "$work/refused.html" 2>/dev/null || true
load refused
has '<title>streamjam: 0 scenarios, 0 failed, 1 not run'
has 'not valid YAML'

markup='</script><img src=x onerror=document.documentElement.dataset.injected=1>'
cat >"$work/names.yaml" <<EOF
name: "${markup}scenario @DATA@ @SCRIPT@ @LIBRARY@ @STYLE@"
streams: {"${markup}stream": blocking}
threads:
  worker:
    steps:
      - {launch: "${markup}kernel", stream: "${markup}stream", waits: "${markup}flag<!--<script>"}
      - {launch: publish, sets: "${markup}flag<!--<script>"}
expect: deadlock
EOF
"$streamjam" run "$work/names.yaml" --engine model --html "$work/names.html" >/dev/null
load names
drew cycle-edges timeline-spans
stayed_text 'scenario @DATA@ @SCRIPT@ @LIBRARY@ @STYLE@</h2>' stream kernel flag

# The trace of a program's own waits needs no GPU either.
fake=$(dirname "$streamjam")/tests/watch/programs/fake
if [[ -x $fake ]]; then
  echo 'kernels: {consume: {takes: forever}}' >"$work/kernels.yaml"
  (cd "$work" && RANK="${markup}rank" "$streamjam" watch --engine model --kernels "$work/kernels.yaml" --kill --timeout 200ms \
    --html watch.html -- "$fake" stall >/dev/null 2>&1) || true
  load watch
  drew cycle-edges stacks last-calls
  has '<title>streamjam: stall in fake'
  has '<td[^>]*>consume</td>'
  stayed_text rank
fi

# Timing needs a GPU, so the pages of bench come from a stored document.
with_data <"$here/../stored/bench.v1.json" >"$work/bench.html"
load bench
drew curve-points timeline-spans sm-cells
has '<tr[^>]* aria-current="true"'

{
  cat "$work/bench.html"
  echo "<script>$(cat "$here/use_page.js")</script>"
} >"$work/used.html"
load used
has '<html[^>]* data-used="true"'

sed -E "s#(\"(mapping|recommendation|evidence)\": *\")#\\1$markup\\2 #g" "$here/../stored/bench.v1.json" | with_data >"$work/bench-names.html"
load bench-names
drew curve-points
stayed_text mapping recommendation evidence

# The document of a program's bench on a GPU, with its timelines cut short.
with_data <"$here/../stored/bench-program.v1.json" >"$work/program.html"
load program
drew timeline-spans late-lines
has '<title>streamjam: bench of late'
has '>recommended</span>'
has 'late.cu:[0-9]+ in lambda in callback'
has '<i class="callback">'
has '<strong>no-callbacks</strong>'

sed -E "s#(\"(program|recommendation|function|skipped)\": *\")#\\1$markup\\2 #g" "$here/../stored/bench-program.v1.json" | with_data >"$work/program-names.html"
load program-names
stayed_text program recommendation function skipped

if ((failures > 0)); then exit 1; fi
echo "All pages were drawn."
