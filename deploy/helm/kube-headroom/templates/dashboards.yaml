{{- if .Values.dashboards.enabled }}
{{- /* The selector goes inside JSON strings. */}}
{{- $selector := trimAll "{}, " .Values.selector | toRawJson | trimPrefix "\"" | trimSuffix "\"" }}
{{- range $path, $_ := .Files.Glob "files/headroom-*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "kube-headroom.fullname" $ }}-{{ base $path | trimPrefix "headroom-" | trimSuffix ".json" }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "kube-headroom.labelsWith" (list $ $.Values.dashboards.labels) | nindent 4 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{ base $path }}: |
    {{- $.Files.Get $path | replace "CLUSTER_LABEL" $.Values.clusterLabel | replace "SELECTOR" $selector | trim | nindent 4 }}
{{- end }}
{{- end }}
