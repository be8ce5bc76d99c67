package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/kube-headroom/kube-headroom/rules"
)

func rulesCommand(app *kingpin.Application) command {
	clause := app.Command("rules", "Write the Prometheus alert and recording rules, with your own settings.")
	o := rules.Defaults()
	clause.Flag("selector", "Label matchers that pick the exporter's targets.").
		Default(o.Selector).StringVar(&o.Selector)
	clause.Flag("cluster-label", "Label that tells clusters apart. The series need not have it.").
		Default(o.ClusterLabel).StringVar(&o.ClusterLabel)
	clause.Flag("set", "A threshold or duration, such as HeadroomSpendSpike.ratio=2. Repeatable; --list-settings shows them all.").
		PlaceHolder("SETTING=VALUE").StringMapVar(&o.Settings)
	clause.Flag("severity", "An alert's severity. Repeatable.").
		PlaceHolder("ALERT=SEVERITY").StringMapVar(&o.Severities)
	clause.Flag("label", "A label to add to every alert, or to one. Repeatable.").
		PlaceHolder("[ALERT.]NAME=VALUE").StringMapVar(&o.Labels)
	clause.Flag("disable", "An alert to leave out. Repeatable.").
		PlaceHolder("ALERT").StringsVar(&o.Disabled)
	clause.Flag("runbook-url", "Address of the folder that holds the runbooks.").
		Default(o.RunbookURL).StringVar(&o.RunbookURL)
	clause.Flag("grafana-url", "Grafana's address, for links to the dashboards.").
		Default(o.GrafanaURL).StringVar(&o.GrafanaURL)
	output := clause.Flag("output", "What to write: rules, a Prometheus rule file, or prometheusrule, an object for the Prometheus Operator.").
		Short('o').Default("rules").Enum("rules", "prometheusrule")

	metadata := rules.Metadata{Labels: map[string]string{}}
	var named bool
	clause.Flag("name", "Name of the PrometheusRule.").
		Default("kube-headroom").IsSetByUser(&named).StringVar(&metadata.Name)
	clause.Flag("namespace", "Namespace of the PrometheusRule.").StringVar(&metadata.Namespace)
	clause.Flag("metadata-label", "A label of the PrometheusRule itself, such as the one that your Prometheus selects rules by. Repeatable.").
		PlaceHolder("NAME=VALUE").StringMapVar(&metadata.Labels)
	list := clause.Flag("list-settings", "List what --set can set, with the defaults, and exit.").Bool()

	write := func() ([]byte, error) {
		switch {
		case *list:
			return ruleSettings(), nil
		case *output == "prometheusrule":
			return rules.PrometheusRule(o, metadata)
		case named || metadata.Namespace != "" || len(metadata.Labels) > 0:
			return nil, errors.New("--name, --namespace and --metadata-label describe a PrometheusRule; add -o prometheusrule")
		default:
			return rules.Render(o)
		}
	}
	return command{clause, func(_ context.Context, p *process) error {
		text, err := write()
		if err != nil {
			return err
		}
		_, err = p.stdout.Write(text)
		return err
	}}
}

func ruleSettings() []byte {
	var table []byte
	for _, s := range rules.Settings() {
		table = fmt.Appendf(table, "%-53s  %s\n", s.Name+"="+s.Default(), s.Help)
	}
	return table
}
