package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func metricsCommand(app *kingpin.Application) command {
	clause := app.Command("metrics", "Print one scrape.")
	return command{clause, func(context.Context, *process) error { return errors.ErrUnsupported }}
}
