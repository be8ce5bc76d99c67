package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// ruleGroup is a group as Prometheus' API reports it. Its durations are in seconds.
type ruleGroup struct {
	Name                     string
	Interval, EvaluationTime float64
	LastEvaluation           time.Time
	Rules                    []struct{ Name, LastError string }
}

func ruleCost(t harness.T, s settings) {
	pack := program.Output(t, s.binary, "rules")
	s.eachSite(t, func(t harness.T, at *site) {
		e := s.startOn(t, at)
		p := harness.StartPrometheus(t, harness.PrometheusOptions{
			Files: map[string]string{"headroom.rules.yaml": pack},
			Config: fmt.Sprintf(`global: {scrape_interval: %[1]s, scrape_timeout: %[1]s, evaluation_interval: 30s}
rule_files: [headroom.rules.yaml]
scrape_configs: [{job_name: kube-headroom, honor_labels: true, static_configs: [{targets: [%[2]q]}]}]
`, scrapeInterval, e.address),
		})
		p.WaitFor(t, "count(headroom_node_info)", float64(at.nodes))

		groups, times := watchEvaluations(t, p, s.duration)
		out := newTable(s.out, "Rule evaluation: "+at.String(), "Group", "Rules", "Interval", "Evaluations", "Median", "Slowest", "Slowest, of its interval")
		var rules int
		var medians, slowests time.Duration
		var share float64
		for _, g := range groups {
			typical, slowest := median(times[g.Name]), slices.Max(times[g.Name])
			out.row(g.Name, count(len(g.Rules)), seconds(g.Interval).String(), count(len(times[g.Name])),
				duration(typical), duration(slowest), percent(slowest.Seconds()/g.Interval))
			rules, medians, slowests, share = rules+len(g.Rules), medians+typical, slowests+slowest, share+slowest.Seconds()/g.Interval
		}
		out.row("The whole pack", count(rules), "", "", duration(medians), duration(slowests), percent(share))
	})
}

// watchEvaluations collects the time of each evaluation from now on, for d and until every group has had one.
func watchEvaluations(t harness.T, p *harness.Prometheus, d time.Duration) ([]ruleGroup, map[string][]time.Duration) {
	began := time.Now()
	latest, times := map[string]time.Time{}, map[string][]time.Duration{}
	for {
		var data struct{ Groups []ruleGroup }
		p.API(t, "/api/v1/rules?exclude_alerts=true", &data)
		if len(data.Groups) == 0 {
			t.Fatalf("Prometheus has loaded no rules")
		}
		for _, g := range data.Groups {
			for _, rule := range g.Rules {
				if rule.LastError != "" {
					t.Fatalf("evaluating %s: %s", rule.Name, rule.LastError)
				}
			}
			if g.LastEvaluation.After(began) && g.LastEvaluation.After(latest[g.Name]) {
				latest[g.Name], times[g.Name] = g.LastEvaluation, append(times[g.Name], seconds(g.EvaluationTime))
			}
		}
		if time.Since(began) >= d && len(times) == len(data.Groups) {
			return data.Groups, times
		}
		sleep(t, 2*time.Second)
	}
}

func percent(ratio float64) string { return fmt.Sprintf("%.2f %%", 100*ratio) }
