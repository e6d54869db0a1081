#!/usr/bin/env bash
# Prints the table of docs/methods.md: every method on each pair, extended and limited.
# A pair is a folder with source.*, target.* and reference.tsv. METHODS picks some of the methods.
set -euo pipefail
if (($# < 2)); then
    echo "usage: $0 SAMEAS PAIR..." >&2
    exit 2
fi
sameas=$1
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Links a pair with these flags, and prints F1 / Hits@1 / Hits@10.
cell() {
    local pair=$1
    shift
    "$sameas" link "$pair"/source.* "$pair"/target.* -o "$work/links.tsv" --candidates "$work/candidates.tsv" --json "$@" >/dev/null
    "$sameas" eval "$work/links.tsv" "$pair/reference.tsv" --judge either --candidates "$work/candidates.tsv" |
        awk 'NR == 2 { f1 = $3 } /^Hits@1 / { printf "%s / %s / %s", f1, $2, $6 }'
}

echo "| pair | method | extended | limited | wall s, extended |"
echo "|---|---|---|---|---|"
for pair in "$@"; do
    for method in ${METHODS:-sameas dlinker emgcn selfkg muse}; do
        SECONDS=0
        extended=$(cell "$pair" --method "$method")
        seconds=$SECONDS
        limited=$(cell "$pair" --method "$method" --entities "$pair/reference.tsv")
        echo "| $(basename "$pair") | $method | $extended | $limited | $seconds |"
    done
done
