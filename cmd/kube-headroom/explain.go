package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func explainCommand(app *kingpin.Application) command {
	clause := app.Command("explain", "Explain one node.")
	return command{clause, func(context.Context, *process) error { return errors.ErrUnsupported }}
}
