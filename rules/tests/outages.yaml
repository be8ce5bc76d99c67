# What the other alerts do while data is stale.
rule_files: [../headroom.rules.yaml]
evaluation_interval: 1m
fuzzy_compare: true
tests:
  - name: in an outage of the API server, frozen nodes and a frozen surge age into nothing
    input_series:
      - series: up{job="kube-headroom",instance="a",cluster="east"}
        values: 1x105
      - series: headroom_node_uninitialized_age_seconds{job="kube-headroom",instance="a",cluster="east",node="booting",nodepool="spot"}
        values: _x65 600+60x40
      - series: headroom_node_price_usd_per_hour{job="kube-headroom",instance="a",cluster="east",node="booting",nodepool="spot"}
        values: 2.25x105
      - series: headroom_node_draining_age_seconds{job="kube-headroom",instance="a",cluster="east",node="leaving",nodepool="steps",trigger="karpenter"}
        values: _x65 300+60x40
      - series: headroom_node_drain_pods{job="kube-headroom",instance="a",cluster="east",node="leaving",verdict="blocked"}
        values: _x65 1x40
      - series: headroom_drain_blocked_pod_info{job="kube-headroom",instance="a",cluster="east",node="leaving",namespace="shop",pod="db-0",poddisruptionbudget="db",reason="pdb_exhausted"}
        values: _x65 1x40
      - series: headroom_unschedulable_oldest_age_seconds{job="kube-headroom",instance="a",cluster="east",namespace="shop"}
        values: _x65 600+60x40
      - series: headroom_daemonset_shortfall{job="kube-headroom",instance="a",cluster="east",node="booting",namespace="logging",daemonset="logs",resource="cpu"}
        values: _x65 1x40
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x64 30x40
      - series: headroom_source_up{job="kube-headroom",instance="a",cluster="east",kind="nodes"}
        values: 1x66 0x38
      - series: headroom_source_age_seconds{job="kube-headroom",instance="a",cluster="east",kind="nodes"}
        values: 0x66 0+60x38
      - series: headroom_source_up{job="kube-headroom",instance="a",cluster="east",kind="pods"}
        values: 1x66 0x38
      - series: headroom_source_age_seconds{job="kube-headroom",instance="a",cluster="east",kind="pods"}
        values: 0x66 0+60x38
    promql_expr_test:
      - expr: group by (alertname) (last_over_time(ALERTS{alertstate="firing"}[2h]))
        eval_time: 105m
        exp_samples:
          - {labels: '{alertname="HeadroomDataStale"}', value: 1}

  - name: an exporter that restarts in an outage makes no spike
    input_series:
      - series: up{job="kube-headroom",instance="a",cluster="east"}
        values: 1x160
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x64 stale _x70 10x24
      - series: headroom_source_up{job="kube-headroom",instance="a",cluster="east",kind="nodes"}
        values: 1x64 0x70 1x24
      - series: headroom_source_age_seconds{job="kube-headroom",instance="a",cluster="east",kind="nodes"}
        values: 0x64 0+60x70 0x24
    promql_expr_test:
      - expr: group by (alertname) (last_over_time(ALERTS{alertstate="firing"}[3h]))
        eval_time: 160m
        exp_samples:
          - {labels: '{alertname="HeadroomDataStale"}', value: 1}

  - name: age alone disqualifies a replica, and the current one counts
    input_series:
      - series: headroom_source_up{job="kube-headroom",instance="a",cluster="east",kind="nodes"}
        values: 1x2
      - series: headroom_source_age_seconds{job="kube-headroom",instance="a",cluster="east",kind="nodes"}
        values: 180+60x2
      - series: headroom_node_uninitialized_age_seconds{job="kube-headroom",instance="a",cluster="east",node="gone",nodepool="spot"}
        values: 900+60x2
      - series: headroom_node_price_usd_per_hour{job="kube-headroom",instance="a",cluster="east",node="gone",nodepool="spot"}
        values: 2x2
      - series: headroom_source_up{job="kube-headroom",instance="b",cluster="east",kind="nodes"}
        values: 1x2
      - series: headroom_source_age_seconds{job="kube-headroom",instance="b",cluster="east",kind="nodes"}
        values: 0x2
      - series: headroom_node_uninitialized_age_seconds{job="kube-headroom",instance="b",cluster="east",node="real",nodepool="spot"}
        values: 900+60x2
      - series: headroom_node_price_usd_per_hour{job="kube-headroom",instance="b",cluster="east",node="real",nodepool="spot"}
        values: 0.5x2
    promql_expr_test:
      - expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="HeadroomNodeStuckUninitialized",node="real"}', value: 1}

  - name: losing events mutes no drain, and losing budgets no stuck node
    input_series:
      - series: headroom_source_up{job="kube-headroom",instance="a",cluster="east",kind="events"}
        values: 0x2
      - series: headroom_source_age_seconds{job="kube-headroom",instance="a",cluster="east",kind="events"}
        values: 900x2
      - series: headroom_node_draining_age_seconds{job="kube-headroom",instance="a",cluster="east",node="a",nodepool="steps",trigger="cordon"}
        values: 600+60x2
      - series: headroom_node_drain_pods{job="kube-headroom",instance="a",cluster="east",node="a",verdict="blocked"}
        values: 1x2
      - series: headroom_drain_blocked_pod_info{job="kube-headroom",instance="a",cluster="east",node="a",namespace="shop",pod="db-0",poddisruptionbudget="db",reason="pdb_never_allows"}
        values: 1x2
      - series: headroom_node_recent_events{job="kube-headroom",instance="a",cluster="east",node="a",reason="SystemOOM"}
        values: 1x2
      - series: headroom_source_up{job="kube-headroom",instance="a",cluster="west",kind="poddisruptionbudgets"}
        values: 0x2
      - series: headroom_source_age_seconds{job="kube-headroom",instance="a",cluster="west",kind="poddisruptionbudgets"}
        values: 900x2
      - series: headroom_node_draining_age_seconds{job="kube-headroom",instance="a",cluster="west",node="a",nodepool="steps",trigger="cordon"}
        values: 3600+60x2
      - series: headroom_node_uninitialized_age_seconds{job="kube-headroom",instance="a",cluster="west",node="b",nodepool="spot"}
        values: 900+60x2
    promql_expr_test:
      - expr: count by (alertname, cluster) (ALERTS{alertstate="firing",node!=""})
        eval_time: 2m
        exp_samples:
          - {labels: '{alertname="HeadroomDrainBlocked",cluster="east"}', value: 1}
          - {labels: '{alertname="HeadroomNodeStuckUninitialized",cluster="west"}', value: 1}
