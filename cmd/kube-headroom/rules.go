package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func rulesCommand(app *kingpin.Application) command {
	clause := app.Command("rules", "Write the alert rules.")
	return command{clause, func(context.Context, *process) error { return errors.ErrUnsupported }}
}
