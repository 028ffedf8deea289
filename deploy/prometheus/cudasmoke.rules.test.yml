# promtool test rules cudasmoke.rules.test.yml
rule_files: [cudasmoke.rules.yml]
evaluation_interval: 5m

tests:
  - name: a healthy node and fleet raise nothing
    interval: 5m
    input_series:
      - {series: 'cudasmoke_run_timestamp_seconds{host="a",command="nightly"}', values: 0x288 86400x288 172800x288}
      - {series: 'cudasmoke_verdict{host="a",command="nightly",verdict="passed"}', values: 1x864}
      - {series: 'cudasmoke_verdict{host="a",command="nightly",verdict="failed"}', values: 0x864}
      - {series: 'cudasmoke_verdict{host="a",command="nightly",verdict="inconclusive"}', values: 0x864}
      - {series: 'cudasmoke_finding{host="a",command="nightly",code="fleet-outlier",severity="note"}', values: 1x864}
      - {series: 'cudasmoke_fleet_report_timestamp_seconds{instance="head"}', values: 0x288 86400x288 172800x288}
      - {series: 'cudasmoke_fleet_nodes{instance="head",state="passed"}', values: 9x864}
      - {series: 'cudasmoke_fleet_nodes{instance="head",state="failed"}', values: 0x864}
      - {series: 'cudasmoke_fleet_finding{instance="head",host="b",code="gpu-busy",severity="warning"}', values: 1x864}
      - {series: 'cudasmoke_fleet_finding{instance="head",host="a",code="fleet-outlier",severity="note"}', values: 1x864}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS[72h])', eval_time: 72h, exp_samples: []}

  - name: a failure fires once for each cause, and ends with the repair
    interval: 5m
    input_series:
      - {series: 'cudasmoke_verdict{host="a",command="check",verdict="failed"}', values: 1 1 0}
      - {series: 'cudasmoke_finding{host="a",command="check",uuid="GPU-0",code="gpu-lost",severity="error"}', values: 1 1 stale}
      - {series: 'cudasmoke_finding{host="a",command="check",uuid="GPU-1",code="gpu-lost",severity="error"}', values: 1 1 stale}
    alert_rule_test:
      - alertname: CudasmokeFailed
        eval_time: 5m
        exp_alerts:
          - exp_labels: {host: a, command: check, code: gpu-lost, severity: critical}
            exp_annotations:
              summary: cudasmoke check failed on a
              description: See `cudasmoke explain gpu-lost`; a run on the node gives the fix.
      - {alertname: CudasmokeFailed, eval_time: 10m, exp_alerts: []}

  - name: a failed verdict fires without a finding
    interval: 5m
    input_series:
      - {series: 'cudasmoke_verdict{host="a",command="check",verdict="failed"}', values: 1 1}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="CudasmokeFailed",alertstate="firing",host="a"})', eval_time: 5m, exp_samples: [{value: 1}]}

  - name: regressions and outliers are slow; other warnings are not
    interval: 5m
    input_series:
      - {series: 'cudasmoke_finding{host="a",uuid="GPU-0",code="performance-regression",severity="error"}', values: 1 1}
      - {series: 'cudasmoke_finding{host="b",uuid="GPU-1",code="fleet-outlier",severity="warning"}', values: 1 1}
      - {series: 'cudasmoke_finding{host="c",uuid="GPU-2",code="gpu-busy",severity="warning"}', values: 1 1}
    promql_expr_test:
      - expr: count by (host) (ALERTS{alertname="CudasmokeSlow",alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{host="a"}', value: 1}, {labels: '{host="b"}', value: 1}]

  - name: three inconclusive nights fire; two do not
    interval: 5m
    input_series:
      - {series: 'cudasmoke_verdict{host="three",verdict="inconclusive"}', values: 1x864}
      - {series: 'cudasmoke_verdict{host="two",verdict="inconclusive"}', values: 1x576 0x288}
    promql_expr_test:
      - expr: count by (host) (last_over_time(ALERTS{alertname="CudasmokeInconclusive",alertstate="firing"}[72h]))
        eval_time: 72h
        exp_samples: [{labels: '{host="three"}', value: 1}]

  - name: an old nightly is stale, even beside a fresh check
    interval: 5m
    input_series:
      - {series: 'cudasmoke_run_timestamp_seconds{host="a",command="nightly"}', values: 0x450}
      - {series: 'cudasmoke_run_timestamp_seconds{host="a",command="check"}', values: 0+300x450}
    alert_rule_test:
      - {alertname: CudasmokeStale, eval_time: 35h, exp_alerts: []}
    promql_expr_test:
      - expr: count by (command) (ALERTS{alertname="CudasmokeStale",alertstate="firing"})
        eval_time: 37h
        exp_samples: [{labels: '{command="nightly"}', value: 1}]

  - name: metrics that vanish fire; a reboot does not
    interval: 5m
    input_series:
      - {series: 'cudasmoke_run_timestamp_seconds{host="gone"}', values: 0x12 stale}
      - {series: 'cudasmoke_run_timestamp_seconds{host="rebooted"}', values: 0x12 stale _x4 0x24}
    promql_expr_test:
      - expr: count by (host) (last_over_time(ALERTS{alertname="CudasmokeMissing",alertstate="firing"}[3h]))
        eval_time: 3h
        exp_samples: [{labels: '{host="gone"}', value: 1}]

  - name: no metrics at all fire after the first night
    interval: 5m
    alert_rule_test:
      - {alertname: CudasmokeAbsent, eval_time: 24h, exp_alerts: []}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="CudasmokeAbsent",alertstate="firing"})', eval_time: 37h, exp_samples: [{value: 1}]}

  - name: one fault on many nodes is one alert
    interval: 5m
    input_series:
      - {series: 'cudasmoke_fleet_finding{instance="head",host="a",code="gpu-lost",severity="error"}', values: 1 1}
      - {series: 'cudasmoke_fleet_finding{instance="head",host="b",code="gpu-lost",severity="error"}', values: 1 1}
      - {series: 'cudasmoke_fleet_finding{instance="head",host="c",code="version-drift",severity="warning"}', values: 1 1}
    alert_rule_test:
      - alertname: CudasmokeFleetFinding
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: head, code: gpu-lost, severity: critical}
            exp_annotations:
              summary: gpu-lost on 2 node(s)
              description: "`cudasmoke report` names the nodes and gives the fix."
          - exp_labels: {instance: head, code: version-drift, severity: warning}
            exp_annotations:
              summary: version-drift on 1 node(s)
              description: "`cudasmoke report` names the nodes and gives the fix."

  - name: an empty folder and an old report are unknown
    interval: 5m
    input_series:
      - {series: 'cudasmoke_fleet_nodes{instance="empty",state="passed"}', values: 0x450}
      - {series: 'cudasmoke_fleet_report_timestamp_seconds{instance="old"}', values: 0x450}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="CudasmokeFleetUnknown",alertstate="firing"})
        eval_time: 35h
        exp_samples: [{labels: '{instance="empty"}', value: 1}]
      - expr: count by (instance) (ALERTS{alertname="CudasmokeFleetUnknown",alertstate="firing"})
        eval_time: 37h
        exp_samples: [{labels: '{instance="empty"}', value: 1}, {labels: '{instance="old"}', value: 1}]
