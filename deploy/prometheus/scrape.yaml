# For a Prometheus that runs in the cluster without the operator. Name this file under
# scrape_config_files, or copy the job into scrape_configs.
scrape_configs:
  - job_name: kube-headroom
    scrape_interval: 30s
    # The exporter's labels describe other objects than itself.
    honor_labels: true
    # Pods, not the Service: each replica must be a target of its own, ready or not.
    kubernetes_sd_configs:
      - role: pod
        selectors:
          - role: pod
            label: app.kubernetes.io/name=kube-headroom
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name, __meta_kubernetes_pod_phase]
        regex: metrics;Running
        action: keep
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: instance
