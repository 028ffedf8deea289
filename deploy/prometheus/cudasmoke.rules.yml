# Alerts on the metrics of `cudasmoke --format prometheus`. The times suit one run a night.
groups:
  # The files that each node writes for its own node_exporter.
  - name: cudasmoke-nodes
    rules:
      - alert: CudasmokeFailed
        # One alert for each cause. The verdict is the fallback, so that no failure goes unseen.
        expr: |
          max by (instance, host, command, code) (cudasmoke_finding{severity="error"})
          or on (instance, host, command)
          max by (instance, host, command) (cudasmoke_verdict{verdict="failed"} == 1)
        labels:
          severity: critical
        annotations:
          summary: "cudasmoke {{ $labels.command }} failed on {{ $labels.host }}"
          description: "See `cudasmoke explain {{ $labels.code }}`; a run on the node gives the fix."

      - alert: CudasmokeSlow
        expr: |
          max by (instance, host, uuid, code) (
            cudasmoke_finding{code=~"performance-regression|fleet-outlier", severity!="note"}
          )
        labels:
          severity: warning
        annotations:
          summary: "A GPU of {{ $labels.host }} is slow: {{ $labels.code }}"
          description: "`cudasmoke report` says since when, and what changed."

      - alert: CudasmokeInconclusive
        # A busy GPU is normal for a night. This is three nights in a row.
        expr: max by (instance, host, command) (cudasmoke_verdict{verdict="inconclusive"}) == 1
        for: 50h
        labels:
          severity: warning
        annotations:
          summary: "cudasmoke {{ $labels.command }} has proved nothing on {{ $labels.host }} for two days"
          description: "Every run was inconclusive, most often because a GPU was in use."

      - alert: CudasmokeStale
        # node_exporter serves an old file for ever, with its old verdict.
        expr: time() - max by (instance, host, command) (cudasmoke_run_timestamp_seconds) > 36 * 3600
        labels:
          severity: warning
        annotations:
          summary: "cudasmoke {{ $labels.command }} has not run on {{ $labels.host }} for 36 hours"
          description: "Check the timer or job that starts it."

      - alert: CudasmokeMissing
        expr: |
          max by (host, command) (last_over_time(cudasmoke_run_timestamp_seconds[3d]))
          unless max by (host, command) (cudasmoke_run_timestamp_seconds)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The metrics of cudasmoke {{ $labels.command }} on {{ $labels.host }} are gone"
          description: "The node or its node_exporter is down, or the file was removed."

      - alert: CudasmokeAbsent
        expr: |
          absent(cudasmoke_run_timestamp_seconds) and absent(cudasmoke_fleet_report_timestamp_seconds)
        for: 36h
        labels:
          severity: warning
        annotations:
          summary: "No target serves cudasmoke's metrics"
          description: "Write them to a .prom file in node_exporter's --collector.textfile.directory."

  # The file that `cudasmoke report` writes for the whole folder.
  - name: cudasmoke-fleet
    rules:
      - alert: CudasmokeFleetFinding
        # One alert for each code, however many nodes have it. Some GPU is busy on most nights.
        expr: |
          count by (instance, code, severity) (
            cudasmoke_fleet_finding{severity=~"error|warning", code!="gpu-busy"}
          )
        labels:
          severity: '{{ if eq $labels.severity "error" }}critical{{ else }}warning{{ end }}'
        annotations:
          summary: "{{ $labels.code }} on {{ $value }} node(s)"
          description: "`cudasmoke report` names the nodes and gives the fix."

      - alert: CudasmokeFleetUnknown
        expr: |
          sum by (instance) (cudasmoke_fleet_nodes{state=~"passed|slow|failed"}) == 0
          or time() - max by (instance) (cudasmoke_fleet_report_timestamp_seconds) > 36 * 3600
        labels:
          severity: warning
        annotations:
          summary: "The fleet report on {{ $labels.instance }} is stale, or has a verdict on no node"
          description: "Check the job that runs `cudasmoke report`, and the folder that it reads."
