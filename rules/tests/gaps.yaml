# Series that come and go.
rule_files: [../headroom.rules.yaml]
evaluation_interval: 1m
fuzzy_compare: true
tests:
  - name: an exporter that keeps crashing in its first sync is down
    interval: 1m
    input_series:
      - series: up{job="kube-headroom",instance="a",cluster="east"}
        values: '1 0x4 1 0x4 1 0x4 1 0x4'
      - series: headroom_source_up{job="kube-headroom",instance="a",cluster="east",kind="pods"}
        values: '0 stale _x4 0 stale _x4 0 stale _x4 0 stale _x4'
      - series: headroom_source_age_seconds{job="kube-headroom",instance="a",cluster="east",kind="pods"}
        values: '20 stale _x4 20 stale _x4 20 stale _x4 20 stale _x4'
    promql_expr_test:
      - expr: group(last_over_time(ALERTS{alertname=~"Headroom(ExporterDown|DataStale)",alertstate="firing"}[1h])) or vector(0)
        eval_time: 23m
        exp_samples: [{value: 1}]

  - name: stale data stays one alert over a restart
    interval: 1m
    input_series:
      - series: up{job="kube-headroom",instance="a",cluster="east"}
        values: '1x19 0 1x20'
      - series: headroom_source_up{job="kube-headroom",instance="a",cluster="east",kind="nodes"}
        values: '0x19 stale 0x20'
      - series: headroom_source_age_seconds{job="kube-headroom",instance="a",cluster="east",kind="nodes"}
        values: '0+60x19 stale 30+60x20'
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="HeadroomDataStale",alertstate="firing"}[25m]))
        eval_time: 35m
        exp_samples: [{value: 25}]

  - name: a drain that moved during a long gap has not stalled
    interval: 1m
    input_series:
      - series: headroom_node_draining_age_seconds{job="kube-headroom",instance="a",cluster="east",trigger="karpenter",node="n",nodepool="p"}
        values: '0+60x4 stale _x34 2400+60x10'
      - series: headroom_node_drain_pods{job="kube-headroom",instance="a",cluster="east",verdict="evictable",node="n",nodepool="p"}
        values: '30x4 stale _x34 3x10'
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="HeadroomDrainStalled",alertstate="firing"}[48m])) or vector(0)
        eval_time: 48m
        exp_samples: [{value: 0}]

  - name: a replica that cannot see claims hides no launch loop
    interval: 1m
    input_series:
      - series: headroom_failed_launches_total{job="kube-headroom",instance="a",cluster="east",nodepool="p"}
        values: '10x30'
      - series: headroom_source_up{job="kube-headroom",instance="a",cluster="east",kind="nodeclaims"}
        values: '0x30'
      - series: headroom_source_age_seconds{job="kube-headroom",instance="a",cluster="east",kind="nodeclaims"}
        values: '600+60x30'
      - series: headroom_failed_launches_total{job="kube-headroom",instance="b",cluster="east",nodepool="p"}
        values: '0x4 1x4 2x4 3x4 4x10'
      - series: headroom_source_up{job="kube-headroom",instance="b",cluster="east",kind="nodeclaims"}
        values: '1x30'
      - series: headroom_source_age_seconds{job="kube-headroom",instance="b",cluster="east",kind="nodeclaims"}
        values: '0x30'
    promql_expr_test:
      - expr: count(ALERTS{alertname="HeadroomLaunchLoop",alertstate="firing"}) or vector(0)
        eval_time: 25m
        exp_samples: [{value: 1}]

  - name: two brief shortfalls are not one long one
    interval: 1m
    input_series:
      - series: headroom_daemonset_shortfall{job="kube-headroom",instance="a",cluster="east",node="n",namespace="l",daemonset="d",resource="cpu"}
        values: '1x1 stale _x12 1x1 stale'
      - series: headroom_source_up{job="kube-headroom",instance="a",cluster="east",kind="pods"}
        values: '1x25'
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="HeadroomDaemonSetDoesNotFit",alertstate="firing"}[25m])) or vector(0)
        eval_time: 25m
        exp_samples: [{value: 0}]

  - name: a gap does not resolve a shortfall later
    interval: 1m
    input_series:
      - series: headroom_daemonset_shortfall{job="kube-headroom",instance="a",cluster="east",node="n",namespace="l",daemonset="d",resource="cpu"}
        values: '1x29 stale _x6 1x30'
    promql_expr_test:
      - expr: count(ALERTS{alertname="HeadroomDaemonSetDoesNotFit",alertstate="firing"}) or vector(0)
        eval_time: 42m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="HeadroomDaemonSetDoesNotFit",alertstate="firing"}) or vector(0)
        eval_time: 51m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="HeadroomDaemonSetDoesNotFit",alertstate="firing"}) or vector(0)
        eval_time: 56m
        exp_samples: [{value: 1}]
