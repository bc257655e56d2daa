# yaml-language-server: $schema=../schema/catalog.schema.json
#
# Watches a small shop for error spikes, slow queries and failed deploys.
# To watch your own, change the paths and labels, then run `tares validate` and `tares doctor`.

defaults:
  # `rules` needs no key and costs nothing. To use models, write `anthropic` or `openai` here and
  # set ANTHROPIC_API_KEY or OPENAI_API_KEY, or write `local` and uncomment the provider below.
  provider: rules
  daily_cap: 300 # Model runs per agent in 24 hours. A look every 5 minutes makes 288.

# providers:
#   - name: local
#     kind: openai_compatible
#     base_url: http://127.0.0.1:11434/v1
#     default_model: qwen3
#     prices: {qwen3: {input: 0, output: 0}}

# Paths start at the project's root. Formats, times, levels and HTTP statuses are recognised unaided.
# Every source calls its part of the shop `service`, so that one incident gathers all their evidence.
sources:
  - name: requests
    type: file
    path: catalog/logs/nginx-access.jsonl*
    labels: [service, status]
    measures:
      duration_ms: {field: request_time, scale: 1000} # Gets percentiles. nginx logs seconds.

  - name: proxy_errors
    type: file
    path: catalog/logs/nginx-error.log*
    labels:
      service: server
    sparse: true # An empty error log is good news, not a silent source.

  - name: database
    type: file
    path: catalog/logs/postgresql.log* # Brings duration_ms, and each query's shape as `pattern`.
    labels:
      service: user # Each service signs in under its own name.
    sparse: true # Only queries over 100 ms are logged.

  - name: deploys
    type: file
    path: catalog/logs/deploys.jsonl
    labels: [service, status, version]
    changes: true # One failure is enough, and a recent deploy is shown beside any trouble.

triggers:
  # No thresholds to tune: each window is compared with the one before and with a longer baseline.
  - name: watch-shop
    sources: [requests, proxy_errors, database, deploys]
    key_field: service
    condition:
      every: 5m
      summary_by: [service, status]
      # skip_quiet: true # Call no model when nothing is unusual.

agents:
  # Reads one page per window, so a cheap model will do. `tares eval --model ...` shows which.
  - name: triage
    trigger: watch-shop
    preset: triage
    budget_usd: 15 # Per calendar month.
    handoffs:
      - {verdict: investigate, agent: root-cause, cooldown: 30m}

  # Runs only when triage flags something. Give it a stronger `model`; `tares models` lists them.
  - name: root-cause
    preset: root-cause
    prompt: The service called reports runs one slow query a minute, by design.
    budget_usd: 10

# To hear of an incident without opening the Overview:
# notify:
#   - {type: slack, url_env: SLACK_WEBHOOK_URL}
