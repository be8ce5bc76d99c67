package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func reportCommand(app *kingpin.Application) command {
	clause := app.Command("report", "Print findings.")
	return command{clause, func(context.Context, *process) error { return errors.ErrUnsupported }}
}
