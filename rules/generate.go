//go:build ignore

// This program writes the rule files that are checked in.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/kube-headroom/kube-headroom/rules"
)

func main() {
	file, fileErr := rules.Render(rules.Defaults())
	object, objectErr := rules.PrometheusRule(rules.Defaults(), rules.Metadata{Name: "kube-headroom"})
	if err := errors.Join(fileErr, objectErr); err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(
		os.WriteFile("headroom.rules.yaml", file, 0o644),
		os.WriteFile("headroom.prometheusrule.yaml", object, 0o644),
	); err != nil {
		log.Fatal(err)
	}
}
