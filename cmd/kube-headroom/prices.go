package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func pricesCommand(app *kingpin.Application) command {
	clause := app.Command("prices", "Work with prices.")
	return command{clause, func(context.Context, *process) error { return errors.ErrUnsupported }}
}
