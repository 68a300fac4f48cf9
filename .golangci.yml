version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - makezero
    - misspell # no locale: the prose is British and the specification's names are American
    - nilerr
    - nolintlint
    - testifylint
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        - float-compare # the model is deterministic, so equal means equal
        - require-error

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
