# yaml-language-server: $schema=../../schema/eval.schema.json
#
# Moments of the recording in catalog/logs/. Run them with `tares eval`.

cases:
  - name: a healthy window with a harmless deploy raises nothing
    now: 2027-01-02T08:00:00Z
    expect: []

  - name: an error spike is traced to the deploy before it
    now: 2027-01-02T08:10:00Z
    expect:
      - {entity: checkout, verdict: investigate}
      - {entity: checkout, verdict: rca, mentions: 2.4.0}

  - name: queries turn slow when an index is dropped
    now: 2027-01-02T08:20:00Z
    expect:
      - {entity: orders, verdict: investigate}
      - {entity: orders, verdict: rca}

  - name: a single failed deploy is noticed
    now: 2027-01-02T08:30:00Z
    history: 15m # Two ticks come first, so an incident is already open.
    expect:
      - {entity: search, verdict: investigate}
      - {entity: search, verdict: rca, mentions: 1.9.0}
    allow: [orders] # Its index is still gone.
