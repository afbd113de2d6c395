#!/usr/bin/env bash
# Times benches/benches/plain.rs on the first release and on this tree, by turns.
# usage: benches/against_release.sh [FOLDER]    where FOLDER is a checkout of the release
set -euo pipefail
cd "$(dirname "$0")/.."
release=${1:-target/released}
if [ ! -d "$release" ]; then
    mkdir -p "$release"
    git archive 0ec0123 | tar -x -C "$release"
fi
executable() { sed -n 's/.*"executable":"\([^"]*plain[^"]*\)".*/\1/p'; }

# The benchmark becomes an example of the release's engine, beside the one file that it includes.
example=$release/crates/polyak-engine/examples/plain
trap 'rm -rf "$example"' EXIT
mkdir -p "$example"
cp benches/src/stopwatch.rs "$example"
grep -v '^#\[path' benches/benches/plain.rs >"$example/main.rs"
old=$(cd "$release" && cargo build --release --example plain --message-format json | executable)
new=$(cargo bench -p polyak-benches --bench plain --no-run --message-format json | executable)

printf '| Run | d | B | Release, ns a step | Now | Ratio |\n|---|---|---|---|---|---|\n'
for _ in 1 2 3; do
    "$old" | sed 's/^/old\t/'
    "$new" | sed 's/^/new\t/'
done | awk -F '\t' '
    !(("old", $2) in best) { order[++count] = $2 }
    !(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
    END {
        for (i = 1; i <= count; i++) {
            old = best["old", order[i]]; new = best["new", order[i]]
            printf "| %s | %.0f | %.0f | %.2f |\n", order[i], old, new, new / old
        }
    }'
