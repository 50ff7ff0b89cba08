#!/usr/bin/env bash
# The GitHub Action's run. xargs cuts $ARGUMENTS into words at spaces outside quotes, and expands nothing.
set -euo pipefail

mkdir -p "$REPORTS"
file=$(mktemp)
trap 'rm -f "$file"' EXIT
printf '%s\n' "$ARGUMENTS" | xargs printf '%s\0' "$SUBCOMMAND" \
    --json "$REPORTS/report.json" --junit "$REPORTS/junit.xml" --html "$REPORTS/report.html" >"$file" || exit 2
words=()
while IFS= read -r -d '' word; do words+=("$word"); done <"$file"
acp-conformance "${words[@]}"
