# PodDisruptionBudgets at rest.
rule_files: [../headroom.rules.yaml]
evaluation_interval: 1m
fuzzy_compare: true
tests:
  - name: budgets that overlap, fail to sync, or never allow an eviction
    input_series:
      - series: headroom_pdb_overlapping_pods{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="web"}
        values: 3x34 stale
      - series: headroom_pdb_state{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="jobs",state="sync_failed"}
        values: 1x34 stale
      - series: headroom_pdb_state{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="db",state="never_allows"}
        values: 1x61 stale
      - series: headroom_pdb_held_usd_per_hour{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="db"}
        values: 0.46x61 stale
    alert_rule_test:
      - {alertname: HeadroomPDBMisconfigured, eval_time: 29m}
      - alertname: HeadroomPDBMisconfigured
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: east, namespace: shop, poddisruptionbudget: web}
            exp_annotations:
              summary: A PodDisruptionBudget refuses evictions by mistake.
              description: >-
                PodDisruptionBudget shop/web in cluster east shares 3 pod(s) with another, and such a pod can never
                be evicted.
              runbook_url: https://github.com/kube-headroom/kube-headroom/blob/main/docs/runbooks/HeadroomPDBMisconfigured.md
              dashboard_url: http://localhost:3000/d/headroom-drains?var-cluster=east&var-namespace=shop
          - exp_labels: {severity: warning, cluster: east, namespace: shop, poddisruptionbudget: jobs}
            exp_annotations:
              summary: A PodDisruptionBudget refuses evictions by mistake.
              description: >-
                PodDisruptionBudget shop/jobs in cluster east cannot be computed (sync_failed), so it allows no
                eviction.
              runbook_url: https://github.com/kube-headroom/kube-headroom/blob/main/docs/runbooks/HeadroomPDBMisconfigured.md
              dashboard_url: http://localhost:3000/d/headroom-drains?var-cluster=east&var-namespace=shop
      - {alertname: HeadroomPDBMisconfigured, eval_time: 40m}
      - {alertname: HeadroomPDBNeverAllowsEviction, eval_time: 59m}
      - alertname: HeadroomPDBNeverAllowsEviction
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: info, cluster: east, namespace: shop, poddisruptionbudget: db}
            exp_annotations:
              summary: A PodDisruptionBudget will block the next drain.
              description: >-
                PodDisruptionBudget shop/db in cluster east allows no eviction even when all its pods are healthy.
                The nodes that it holds cost 0.46 USD/h.
              runbook_url: https://github.com/kube-headroom/kube-headroom/blob/main/docs/runbooks/HeadroomPDBNeverAllowsEviction.md
              dashboard_url: http://localhost:3000/d/headroom-drains?var-cluster=east&var-namespace=shop
      - {alertname: HeadroomPDBNeverAllowsEviction, eval_time: 67m}

  - name: near misses, a budget being renamed, and ones that are empty, exhausted or intended
    input_series:
      - series: headroom_pdb_overlapping_pods{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="web"}
        values: 3x25 stale
      - series: headroom_pdb_state{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="night",state="empty"}
        values: 1x60
      - series: headroom_pdb_state{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="api",state="exhausted"}
        values: 1x60
      - series: headroom_pdb_state{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="db",state="never_allows"}
        values: 1x60
      - series: headroom_pdb_intended{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="db"}
        values: 1x60
    alert_rule_test:
      - {alertname: HeadroomPDBMisconfigured, eval_time: 30m}
      - {alertname: HeadroomPDBNeverAllowsEviction, eval_time: 60m}

  - name: one alert while the mistake changes
    input_series:
      - series: headroom_pdb_overlapping_pods{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="web"}
        values: 3x34 stale
      - series: headroom_pdb_state{job="kube-headroom",instance="a",cluster="east",namespace="shop",poddisruptionbudget="web",state="sync_failed"}
        values: _x32 1x8
    promql_expr_test:
      - expr: count_values("evaluations", count_over_time(ALERTS{alertname="HeadroomPDBMisconfigured",alertstate="firing"}[11m]))
        eval_time: 40m
        exp_samples:
          - {labels: '{evaluations="11"}', value: 1}
