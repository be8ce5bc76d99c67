apiVersion: v1
kind: Service
metadata:
  {{- include "kube-headroom.metadata" . | nindent 2 }}
  labels:
    {{- include "kube-headroom.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "kube-headroom.selectorLabels" . | nindent 4 }}
  ports:
    - name: metrics
      port: 9742
      targetPort: metrics
      appProtocol: {{ include "kube-headroom.scheme" . }}
