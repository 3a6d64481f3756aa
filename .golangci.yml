version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - testableexamples
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        library: # forks vendor whatever the library imports
          list-mode: strict
          files: [$all, "!$test", "!**/examples/**", "!**/internal/testkit/**"]
          allow:
            - $gostd
            - github.com/noclobber/noclobber$
            - github.com/noclobber/noclobber/albaction/internal/
            - github.com/noclobber/noclobber/annotations
            - github.com/noclobber/noclobber/gatewayroute/internal/
            - github.com/noclobber/noclobber/internal/
            - github.com/noclobber/noclobber/nginx/internal/
            - k8s.io/api/
            - k8s.io/apimachinery/
            - k8s.io/utils/ptr
            - sigs.k8s.io/json$
  exclusions:
    presets:
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
