# The first minutes of a spike. Each cluster of a test is a scenario of its own.
rule_files: [../headroom.rules.yaml]
evaluation_interval: 1m
fuzzy_compare: true
tests:
  - name: a spike pages after 15 minutes on one hour of history, and recovers
    input_series:
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 1.15x90
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="east",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 6x90
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="spot",instance_type="c7a.32xlarge",capacity_type="spot"}
        values: _x60 2.25x19 stale
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="east",nodepool="spot",instance_type="c7a.32xlarge",capacity_type="spot"}
        values: _x60 1x19 stale
    alert_rule_test:
      - {alertname: HeadroomSpendSpike, eval_time: 74m}
      - alertname: HeadroomSpendSpike
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: east}
            exp_annotations:
              summary: Node spend is far above its usual level.
              description: >-
                Nodes in cluster east cost 3.40 USD/h, against a usual 1.15 USD/h. Grew most, over its mean of the
                last day: spot c7a.32xlarge in pool spot, by 1.78 USD/h.
              runbook_url: https://github.com/kube-headroom/kube-headroom/blob/main/docs/runbooks/HeadroomSpendSpike.md
              dashboard_url: http://localhost:3000/d/headroom-spend?var-cluster=east
      - {alertname: HeadroomSpendSpike, eval_time: 85m}

  - name: near misses of a spike
    input_series:
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="ten-minute-surge",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x69 30x9 10x20
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="ten-minute-surge",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x69 30x9 10x20
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="small-change",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 0.2x69 0.6x30
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="small-change",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 1x69 3x30
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="under-the-ratio",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 100x69 149x30
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="under-the-ratio",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 100x69 149x30
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="restart",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x64 stale
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="restart",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x64 stale
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="b",cluster="restart",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: _x68 3 10x31
      - series: headroom_nodes{job="kube-headroom",instance="b",cluster="restart",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: _x68 3 10x31
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="second-replica",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand",state="working"}
        values: 10x100
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="second-replica",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand",state="working"}
        values: 10x100
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="b",cluster="second-replica",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand",state="unknown"}
        values: _x70 10x30
      - series: headroom_nodes{job="kube-headroom",instance="b",cluster="second-replica",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand",state="unknown"}
        values: _x70 10x30
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="new-price-source",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x69 25x30
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="new-price-source",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x100
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="newly-priced",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 3x100
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="newly-priced",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 3x100
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="newly-priced",nodepool="spot",instance_type="c7a.32xlarge",capacity_type="spot"}
        values: _x70 9x30
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="newly-priced",nodepool="spot",instance_type="c7a.32xlarge",capacity_type="spot"}
        values: 4x100
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="all-newly-priced",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: _x70 9x30
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="all-newly-priced",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 4x100
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="new-cluster",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 1x19 5x19 10x17 40x42
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="new-cluster",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 1x19 5x19 10x17 40x42
    alert_rule_test:
      - {alertname: HeadroomSpendSpike, eval_time: 100m}
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="HeadroomSpendSpike",alertstate="firing"}[100m])
        eval_time: 100m
        exp_samples: []
      - expr: cluster:headroom_spend_usd_per_hour:baseline{cluster=~"new-price-source|newly-priced|restart"}
        eval_time: 100m
        exp_samples:
          - {labels: 'cluster:headroom_spend_usd_per_hour:baseline{cluster="new-price-source"}', value: 25}
          - {labels: 'cluster:headroom_spend_usd_per_hour:baseline{cluster="newly-priced"}', value: 12}
          - {labels: 'cluster:headroom_spend_usd_per_hour:baseline{cluster="restart"}', value: 10}

  - name: repricing hides no real growth
    input_series:
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="priced-late",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 1.15x90
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="priced-late",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 6x90
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="priced-late",nodepool="spot",instance_type="c7a.32xlarge",capacity_type="spot"}
        values: _x67 2.25x23
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="priced-late",nodepool="spot",instance_type="c7a.32xlarge",capacity_type="spot"}
        values: _x65 1x25
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="dearer-and-larger",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x62 20x3 40x23
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="dearer-and-larger",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x66 20x23
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="cheaper-and-larger",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 20x62 10x3 20x23
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="cheaper-and-larger",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x66 20x23
    promql_expr_test:
      - expr: count by (cluster) (ALERTS{alertname="HeadroomSpendSpike",alertstate="firing"})
        eval_time: 85m
        exp_samples:
          - {labels: '{cluster="priced-late"}', value: 1}
          - {labels: '{cluster="dearer-and-larger"}', value: 1}
          - {labels: '{cluster="cheaper-and-larger"}', value: 1}
