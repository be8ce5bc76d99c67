# Monday to Monday in steps of 15 minutes, one line a day. A batch triples the spend from 09:00 to
# 13:00 on weekdays.
rule_files: [../headroom.rules.yaml]
evaluation_interval: 15m
fuzzy_compare: true
tests:
  - name: a daily batch pages on its first day only
    interval: 15m
    input_series:
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="batch",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: >-
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x191
          10x35 30x15 10x43
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="batch",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: >-
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x191
          10x35 30x15 10x43
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="prices-double-on-wednesday",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: >-
          10x35 30x15 10x43
          10x35 30x15 10x43
          20x35 60x15 20x43
          20x35 60x15 20x43
          20x35 60x15 20x43
          20x191
          20x35 60x15 20x43
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="prices-double-on-wednesday",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: >-
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x191
          10x35 30x15 10x43
      - series: headroom_spend_usd_per_hour{job="kube-headroom",instance="a",cluster="second-monday-twice-as-large",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: >-
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x191
          10x35 60x15 10x43
      - series: headroom_nodes{job="kube-headroom",instance="a",cluster="second-monday-twice-as-large",nodepool="general",instance_type="m6i.xlarge",capacity_type="on-demand"}
        values: >-
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x35 30x15 10x43
          10x191
          10x35 60x15 10x43
    promql_expr_test:
      - expr: count(ALERTS{alertname="HeadroomSpendSpike",alertstate="firing"})
        eval_time: 10h
        exp_samples:
          - {labels: '{}', value: 3}
      - expr: count by (cluster) (last_over_time(ALERTS{alertname="HeadroomSpendSpike",alertstate="firing"}[6d23h]))
        eval_time: 7d13h
        exp_samples:
          - {labels: '{cluster="second-monday-twice-as-large"}', value: 1}
