# Move this file to .github/workflows/. In other CI systems, run the same command and collect junit.xml.
name: ACP conformance
on: [push, pull_request]
permissions:
  contents: read
jobs:
  conformance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # Add the steps that build or install your client.
      - name: Install acp-conformance
        # Set this repository variable to the kit's git URL, or install it here the way that you did locally.
        env:
          SOURCE: ${{ vars.ACP_CONFORMANCE_GIT }}
        run: cargo install --locked --git "${SOURCE:?set the variable ACP_CONFORMANCE_GIT}" acp-conformance
      - run: acp-conformance run --junit acp-report/junit.xml --html acp-report/report.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: acp-report
          path: acp-report
