"""Catalogs that the tests start from."""

import textwrap

SHOP = """\
sources:
  - name: web
    type: file
    path: logs/web.jsonl
    labels: [service, status_code]
    measures: [duration_ms]
triggers:
  - name: watch
    sources: [web]
    key_field: service
    condition: {every: 10m}
agents:
  - name: triage
    trigger: watch
    preset: triage
    handoffs: [{verdict: investigate, agent: rca}]
  - name: rca
    preset: root-cause
"""

ESCALATE = """\
triggers:
  - name: escalate
    sources: [findings]
    key_field: service
    filters:
      - {field: agent, op: eq, value: triage}
      - {field: verdict, op: eq, value: investigate}
    condition: {aggregate: count, predicate: "> 0", window: 5m}
"""

EVERYTHING = """\
project: shop
defaults: {provider: local, daily_cap: 200, retention: 30d, deadline: 4m, site_url: "https://shop.example/tares"}
providers:
  - name: local
    kind: openai_compatible
    base_url: http://127.0.0.1:9/v1
    api_key_env: LOCAL_KEY
    default_model: small
    prices: {small: {input: 0.10, output: 0.50}}
sources:
  - name: web
    type: file
    path: [logs/web/*.jsonl*]
    timezone: Europe/Berlin
    labels:
      service: {field: upstream, regex: '^prod-(.+)-80$'}
      pod: kubernetes.pod_name
      release: {const: 1.10}
      host: {path: 'logs/web/(\\w+)'}
    measures: {duration_ms: {field: took, scale: 1000}}
    errors: [{field: message, op: contains, value: panic}]
    exclude: [{field: pod, op: in, value: [canary, 7]}]
  - {name: pods, type: command, command: [./fetch.sh, --tail, 500], env: [KUBE_TOKEN], regex: '(?P<time>\\S+) .*'}
  - {name: deploys, type: github, repo: acme/shop, include: [runs], branches: main}
  - {name: lag, type: prometheus, url: "http://127.0.0.1:9", query: max(lag), measures: lag, token_env: PROM_TOKEN}
triggers:
  - {name: watch, sources: [web, deploys], key_field: service, condition: {every: 10m, summary_by: [service, pod]}}
  - name: slow
    sources: web
    key_field: service
    filters: [{field: duration_ms, op: gt, value: "5"}]
    condition: {aggregate: p95, field: duration_ms, predicate: "> 2000", window: 5m}
    cooldown: 0
  - name: escalate
    sources: [findings]
    key_field: service
    filters: [{field: agent, op: in, value: [pager]}, {field: verdict, op: eq, value: rca}]
    condition: {aggregate: count, predicate: ">= 2", window: 1h}
agents:
  - name: triage
    trigger: watch
    verdicts: [investigate, {verdict: fine, when: it is over, closes: yes}]
    budget_usd: 5
    handoffs: [{verdict: Investigate, agent: rca, cooldown: 1h}]
  - {name: pager, trigger: slow}
  - {name: rca, trigger: escalate, preset: root-cause, prompt: Mind the canary., mcp_servers: [runbooks]}
mcp_servers:
  - {name: runbooks, command: [runbooks], tools: [search], env: [RUNBOOK_KEY]}
mutes:
  - {match: {service: checkout}, from: 2027-02-01T02:00:00Z, until: 2027-02-01 06:00:00+02:00, reason: upgrade}
notify:
  - {type: slack, url_env: SLACK_URL, verdicts: [rca]}
  - {type: github_issue, labels: [incident]}
heartbeat: {url_env: HEARTBEAT_URL}
masks: [{name: card, regex: '\\d{16}'}]
"""

WORKFLOW = """\
on:
  schedule:
    - cron: "3-59/10 * * * *"
jobs:
  tick:
    runs-on: ubuntu-latest
    permissions: {contents: write}
    steps:
      - env: {OPENAI_API_KEY: "${{ secrets.OPENAI_API_KEY }}"}
        run: tares state pull
      - run: tares tick
        env:
          GITHUB_TOKEN: ${{ github.token }}
"""


def edited(old, new, catalog=SHOP):
    assert old in catalog
    return textwrap.dedent(catalog).replace(old, new, 1)
