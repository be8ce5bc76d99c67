# Ceilings, overhead and missing prices.
rule_files: [../headroom.rules.yaml]
evaluation_interval: 1m
fuzzy_compare: true
tests:
  - name: the ceilings of a cluster and of a pool
    input_series:
      - series: headroom_spend_ceiling_usd_per_hour{job="kube-headroom",instance="a",cluster="east"}
        values: 10x26
      - series: headroom_nodepool_spend_ceiling_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="spot"}
        values: 4x26
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 6x26
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="spot",instance_type="c7a.32xlarge",capacity_type="spot"}
        values: 4.5x19 2x6
    alert_rule_test:
      - {alertname: HeadroomSpendAboveCeiling, eval_time: 14m}
      - alertname: HeadroomSpendAboveCeiling
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: east}
            exp_annotations:
              summary: Node spend is above its ceiling.
              description: >-
                Nodes in cluster east cost 10.50 USD/h, over the ceiling of 10.00 USD/h.
              runbook_url: https://github.com/kube-headroom/kube-headroom/blob/main/docs/runbooks/HeadroomSpendAboveCeiling.md
              dashboard_url: http://localhost:3000/d/headroom-spend?var-cluster=east
          - exp_labels: {severity: critical, cluster: east, nodepool: spot}
            exp_annotations:
              summary: Node spend is above its ceiling.
              description: >-
                Nodes of pool spot in cluster east cost 4.50 USD/h, over the ceiling of 4.00 USD/h.
              runbook_url: https://github.com/kube-headroom/kube-headroom/blob/main/docs/runbooks/HeadroomSpendAboveCeiling.md
              dashboard_url: http://localhost:3000/d/headroom-spend?var-cluster=east&var-nodepool=spot
      - {alertname: HeadroomSpendAboveCeiling, eval_time: 25m}

  - name: near miss, at the ceiling, with replicas that disagree on a state
    input_series:
      - series: headroom_spend_ceiling_usd_per_hour{job="kube-headroom",instance="a",cluster="east"}
        values: 10x20
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",state="working"}
        values: 10x20
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="b",cluster="east",state="draining"}
        values: 10x20
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="no-ceiling"}
        values: 50x20
    alert_rule_test:
      - {alertname: HeadroomSpendAboveCeiling, eval_time: 20m}

  - name: nodes without a pool do not collide with the cluster's sum
    input_series:
      - series: headroom_spend_ceiling_usd_per_hour{job="kube-headroom",instance="a",cluster="east"}
        values: 10x15
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east"}
        values: 6x15
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 6x15
    promql_expr_test:
      - expr: count by (cluster, nodepool) (ALERTS{alertname="HeadroomSpendAboveCeiling",alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{cluster="east"}', value: 1}

  - name: DaemonSets take 40 % of a pool, and a type has no price
    input_series:
      - series: headroom_nodepool_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="small",use="daemonset"}
        values: 2x61 1x6
      - series: headroom_nodepool_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="small",use="workload"}
        values: 3x68
      - series: headroom_unpriced_nodes{job="kube-headroom",instance="a",cluster="east",instance_type="z9.large",region="r1"}
        values: 2x61 stale
      - series: headroom_unpriced_nodes{job="kube-headroom",instance="a",cluster="east",instance_type="z9.large",region="r2"}
        values: 1x61 stale
    alert_rule_test:
      - {alertname: HeadroomDaemonSetOverheadHigh, eval_time: 59m}
      - alertname: HeadroomDaemonSetOverheadHigh
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: info, cluster: east, nodepool: small}
            exp_annotations:
              summary: DaemonSets take a large share of a pool's spend.
              description: >-
                DaemonSets take 40% of the spend on nodes of pool small in cluster east, or 2.00 USD/h.
              runbook_url: https://github.com/kube-headroom/kube-headroom/blob/main/docs/runbooks/HeadroomDaemonSetOverheadHigh.md
              dashboard_url: http://localhost:3000/d/headroom-spend?var-cluster=east&var-nodepool=small
      - {alertname: HeadroomDaemonSetOverheadHigh, eval_time: 67m}
      - {alertname: HeadroomNodesUnpriced, eval_time: 59m}
      - alertname: HeadroomNodesUnpriced
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: info, cluster: east, instance_type: z9.large}
            exp_annotations:
              summary: Some nodes have no price.
              description: >-
                The spend in cluster east leaves out 3 node(s) of type z9.large, for which no price is known.
              runbook_url: https://github.com/kube-headroom/kube-headroom/blob/main/docs/runbooks/HeadroomNodesUnpriced.md
              dashboard_url: http://localhost:3000/d/headroom-spend?var-cluster=east
      - {alertname: HeadroomNodesUnpriced, eval_time: 67m}

  - name: near misses, 30 %, a free pool, and a price that comes within the hour
    input_series:
      - series: headroom_nodepool_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="small",use="daemonset"}
        values: 3x61
      - series: headroom_nodepool_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="small",use="workload"}
        values: 7x61
      - series: headroom_nodepool_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="east",nodepool="free",use="daemonset"}
        values: 0x61
      - series: headroom_unpriced_nodes{job="kube-headroom",instance="a",cluster="east",instance_type="z9.large"}
        values: 1x55 stale
    alert_rule_test:
      - {alertname: HeadroomDaemonSetOverheadHigh, eval_time: 61m}
      - {alertname: HeadroomNodesUnpriced, eval_time: 61m}
