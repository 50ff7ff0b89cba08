# Uses this repository's action as a project would: two shards, and one verdict.
name: Action
on: [push, pull_request]
permissions:
  contents: read
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          args: --client reference --snapshots snapshots --shard ${{ matrix.shard }}/2 --no-github
          artifact: shard-${{ matrix.shard }}
  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
      - uses: ./
        with:
          command: merge
          args: shard-1/report.json shard-2/report.json
