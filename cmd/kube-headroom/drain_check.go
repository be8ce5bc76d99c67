package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func drainCheckCommand(app *kingpin.Application) command {
	clause := app.Command("drain-check", "Tell whether nodes would drain.")
	return command{clause, func(context.Context, *process) error { return errors.ErrUnsupported }}
}
