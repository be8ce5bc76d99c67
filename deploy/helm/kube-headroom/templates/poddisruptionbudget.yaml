{{- if .Values.podDisruptionBudget.enabled -}}
{{- if lt (int .Values.replicas) 2 }}
{{- fail "podDisruptionBudget.enabled protects nothing with fewer than two replicas; set replicas=2" }}
{{- end -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "kube-headroom.metadata" . | nindent 2 }}
  labels:
    {{- include "kube-headroom.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "kube-headroom.selectorLabels" . | nindent 6 }}
{{- end }}
