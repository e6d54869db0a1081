#!/usr/bin/env bash
# Prints the table of docs/methods.md: each method on each pair, with and without its training.
# A pair is a folder with source.*, target.* and reference.tsv. METHODS lists methods and their flags, with commas between them.
set -euo pipefail
if (($# < 2)); then
    echo "usage: $0 SAMEAS PAIR..." >&2
    exit 2
fi
sameas=$1
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
IFS=, read -ra methods <<<"${METHODS:-sameas,dlinker,emgcn,selfkg,muse,bert-int}"

# Links a pair with these flags, and prints F1 / Hits@1 / Hits@10. The seeds are not scored.
cell() {
    local pair=$1 seeds=()
    shift
    [[ $2 != bert-int ]] || seeds=(--seeds "$work/seeds.tsv")
    "$sameas" link "$pair"/source.* "$pair"/target.* -o "$work/links.tsv" --candidates "$work/candidates.tsv" --json "${seeds[@]}" "$@" >/dev/null
    # A pair that was cut lists the links that it had. An entity of one of those is judged although it has no partner now.
    if [[ -f $pair/known.tsv ]]; then
        awk -F '\t' 'NR == FNR { known[$1]; known[$2]; next } FNR == 1 || $1 in known || $2 in known' "$pair/known.tsv" "$work/links.tsv" >"$work/judged.tsv"
        set -- "$work/judged.tsv" --judge all
    else
        set -- "$work/links.tsv" --judge either
    fi
    "$sameas" eval "$1" "$pair/reference.tsv" "$2" "$3" --candidates "$work/candidates.tsv" "${seeds[@]}" |
        awk 'NR == 2 { f1 = $3 } /^Hits@1 / { printf "%s / %s / %s", f1, $2, $6 }'
}

echo "| pair | method | trained | untrained | wall s |"
echo "|---|---|---|---|---|"
for pair in "$@"; do
    awk 'NR % 10 < 3' "$pair/reference.tsv" >"$work/seeds.tsv"
    for method in "${methods[@]}"; do
        read -ra flags <<<"--method $method"
        SECONDS=0
        trained=$(cell "$pair" "${flags[@]}")
        seconds=$SECONDS
        untrained=–
        [[ $method == sameas || $method == dlinker ]] || untrained=$(cell "$pair" "${flags[@]}" --untrained)
        echo "| $(basename "$pair") | $method | $trained | $untrained | $seconds |"
    done
done
