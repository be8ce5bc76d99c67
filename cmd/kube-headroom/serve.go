package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func serveCommand(app *kingpin.Application) command {
	clause := app.Command("serve", "Serve metrics and the status page.")
	return command{clause, func(context.Context, *process) error { return errors.ErrUnsupported }}
}
