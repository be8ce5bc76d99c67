{{- if .Values.serviceMonitor.enabled -}}
{{- if gt (include "kube-headroom.seconds" .Values.serviceMonitor.scrapeTimeout | atoi) (include "kube-headroom.seconds" .Values.serviceMonitor.interval | atoi) }}
{{- fail "serviceMonitor.scrapeTimeout is longer than serviceMonitor.interval, so the operator would skip this ServiceMonitor; shorten it" }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "kube-headroom.metadata" . | nindent 2 }}
  labels:
    {{- include "kube-headroom.labelsWith" (list . .Values.serviceMonitor.labels) | nindent 4 }}
spec:
  # The job is "kube-headroom", whatever the release is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "kube-headroom.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: metrics
      scheme: {{ include "kube-headroom.scheme" . }}
      interval: {{ .Values.serviceMonitor.interval }}
      scrapeTimeout: {{ .Values.serviceMonitor.scrapeTimeout }}
      honorLabels: true
      {{- if .Values.serviceMonitor.tlsConfig }}
      tlsConfig:
        {{- toYaml .Values.serviceMonitor.tlsConfig | nindent 8 }}
      {{- else if .Values.tls.secretName }}
      tlsConfig:
        serverName: {{ include "kube-headroom.fullname" . }}.{{ .Release.Namespace }}.svc
        ca:
          secret:
            name: {{ .Values.tls.secretName | quote }}
            key: ca.crt
      {{- end }}
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_name]
          targetLabel: instance
        # Otherwise a series about a node would carry the exporter's namespace and pod.
        - action: labeldrop
          regex: namespace|pod|container|service|endpoint
        {{- with .Values.serviceMonitor.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.serviceMonitor.metricRelabelings }}
      metricRelabelings:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
