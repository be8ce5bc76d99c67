apiVersion: v2
name: kube-headroom
description: Tells which node is stuck, what holds it, and what that costs per hour.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [prometheus, exporter, karpenter, cost, poddisruptionbudget]
annotations:
  artifacthub.io/license: Apache-2.0
