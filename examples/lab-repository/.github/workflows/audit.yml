name: Audit the machines
on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  check:
    # A runner that can reach the machines. The public half of AUDIT_KEY is in machine.admins.
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Install labstrap
        # The variable names a wheel, or git+ADDRESS of labstrap's repository.
        run: python3 -m venv "$RUNNER_TEMP/venv" && "$RUNNER_TEMP/venv/bin/pip" install "$LABSTRAP"
        env:
          LABSTRAP: ${{ vars.LABSTRAP }}
      - name: Check
        run: |
          export HOME="$RUNNER_TEMP/home"
          (umask 077 && mkdir -p "$HOME/.ssh" && printf '%s\n' "$AUDIT_KEY" >"$HOME/.ssh/id_ed25519")
          "$RUNNER_TEMP/venv/bin/labstrap" check lab.yml --deep --strict --output audit.html
        env:
          AUDIT_KEY: ${{ secrets.AUDIT_KEY }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: audit
          path: audit.html
