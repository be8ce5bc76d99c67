# Spikes that last for hours, in steps of 5 minutes.
rule_files: [../headroom.rules.yaml]
evaluation_interval: 5m
fuzzy_compare: true
tests:
  - name: a spike keeps firing while the money burns, and is accepted after 12 hours
    interval: 5m
    input_series:
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="incident",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 1.15x175
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="incident",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 6x175
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="incident",nodepool="spot",instance_type="c7a.32xlarge",capacity_type="spot"}
        values: _x24 2.25x151
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="incident",nodepool="spot",instance_type="c7a.32xlarge",capacity_type="spot"}
        values: _x24 1x151
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="large",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 100x23 170x151
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="large",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 100x23 170x151
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="climb",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 10x23 10+0.5556x35 30x115
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="climb",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: 18x23 18+1x35 54x115
    promql_expr_test:
      - expr: last_over_time(ALERTS{alertname="HeadroomSpendSpike",alertstate="firing"}[2h10m])
        eval_time: 2h10m
        exp_samples: []
      - expr: count by (cluster) (ALERTS{alertname="HeadroomSpendSpike",alertstate="firing"})
        eval_time: 2h15m
        exp_samples:
          - {labels: '{cluster="incident"}', value: 1}
          - {labels: '{cluster="large"}', value: 1}
      - expr: sum by (cluster) (count_over_time(ALERTS{alertname="HeadroomSpendSpike",alertstate="firing"}[6h]))
        eval_time: 8h15m
        exp_samples:
          - {labels: '{cluster="incident"}', value: 72}
          - {labels: '{cluster="large"}', value: 72}
          - {labels: '{cluster="climb"}', value: 64}
      - expr: group by (instance_type) (topk(1, instance_type:headroom_spend_usd_per_hour:growth{cluster="incident"}))
        eval_time: 13h
        exp_samples:
          - {labels: '{instance_type="c7a.32xlarge"}', value: 1}
      - expr: count by (cluster) (ALERTS{alertname="HeadroomSpendSpike",alertstate="firing",cluster!="climb"})
        eval_time: 13h55m
        exp_samples:
          - {labels: '{cluster="incident"}', value: 1}
          - {labels: '{cluster="large"}', value: 1}
      - expr: ALERTS{alertname="HeadroomSpendSpike",alertstate="firing",cluster!="climb"}
        eval_time: 14h10m
        exp_samples: []
