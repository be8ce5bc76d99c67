{{/* The rules are read as a file and never as a template, which leaves Prometheus' own braces alone. */}}

{{- define "kube-headroom.seconds" -}}
{{- $unit := dict "s" 1 "m" 60 "h" 3600 "d" 86400 "w" 604800 -}}
{{- $total := 0 -}}
{{- range regexFindAll "[0-9]+[wdhms]" . -1 -}}
  {{- $total = regexFind "[0-9]+" . | atoi | mul (get $unit (substr (sub (len .) 1 | int) -1 .)) | add $total -}}
{{- end -}}
{{- $total -}}
{{- end }}

{{/* The rule file, with each ${setting} filled in. */}}
{{- define "kube-headroom.ruleFile" -}}
{{- $values := .Values.prometheusRule -}}
{{- $settings := .Files.Get "files/rules.defaults.yaml" | fromYaml -}}
{{- $_ := set $settings "selector" (trimAll "{}, " .Values.selector) -}}
{{- $_ = set $settings "clusterLabel" .Values.clusterLabel -}}
{{- range $key := list "grafanaURL" "runbookURL" "confirmFor" "keepFiringFor" -}}
  {{- with get $values $key }}{{ $_ = set $settings $key (trimAll "/" .) }}{{ end -}}
{{- end -}}
{{- range $alert, $chosen := $values.alerts -}}
  {{- range $key, $value := omit $chosen "enabled" "severity" "labels" -}}
    {{- $_ = set $settings (print $alert "." $key) (toJson $value | trimAll "\"") -}}
  {{- end -}}
{{- end -}}
{{- $text := .Files.Get "files/rules.yaml" -}}
{{- range $key, $value := $settings -}}
  {{- $text = $text | replace (print "${" $key "}") $value | replace (print "${" $key ".seconds}") (include "kube-headroom.seconds" $value) -}}
{{- end -}}
{{- $text -}}
{{- end }}

{{/* The groups, without the disabled alerts and with the user's labels. */}}
{{- define "kube-headroom.ruleGroups" -}}
{{- $values := .Values.prometheusRule -}}
{{- $file := include "kube-headroom.ruleFile" . | fromYaml -}}
{{- with $file.Error }}{{ fail (print "selector or prometheusRule holds a value that breaks the rule file: " .) }}{{ end -}}
{{- $groups := list -}}
{{- range $group := $file.groups -}}
  {{- $rules := list -}}
  {{- range $rule := $group.rules -}}
    {{- $chosen := get ($values.alerts | default dict) ($rule.alert | default "") | default dict -}}
    {{- if $rule.alert -}}
      {{- range $labels := list $values.alertLabels $chosen.labels (pick $chosen "severity") -}}
        {{- range $name, $value := $labels }}{{ $_ := set $rule.labels $name $value }}{{ end -}}
      {{- end -}}
    {{- end -}}
    {{- if dig "enabled" true $chosen }}{{ $rules = append $rules $rule }}{{ end -}}
  {{- end -}}
  {{- if $rules }}{{ $groups = append $groups (set $group "rules" $rules) }}{{ end -}}
{{- end -}}
{{- toYaml $groups -}}
{{- end }}
