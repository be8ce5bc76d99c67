package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func dashboardsCommand(app *kingpin.Application) command {
	clause := app.Command("dashboards", "Write the dashboards.")
	return command{clause, func(context.Context, *process) error { return errors.ErrUnsupported }}
}
