{{- if or .Values.prices.file .Values.tls.secretName -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kube-headroom.metadata" . | nindent 2 }}
  labels:
    {{- include "kube-headroom.labels" . | nindent 4 }}
data:
  {{- with .Values.prices.file }}
  {{- if not (regexMatch "[\r\n]" .) }}
  {{- fail "prices.file takes the text of a price file, not its name; use --set-file prices.file=PATH" }}
  {{- end }}
  prices.csv: {{ quote . }}
  {{- end }}
  {{- if .Values.tls.secretName }}
  web.yaml: |
    tls_server_config:
      cert_file: ../tls/tls.crt
      key_file: ../tls/tls.key
  {{- end }}
{{- end }}
