package main

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/kube-headroom/kube-headroom/internal/render/text"
)

// progress keeps one line up to date while a cluster loads. It is silent unless it writes to a terminal.
type progress struct {
	terminal io.Writer
}

func newProgress(w io.Writer) progress {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return progress{w}
	}
	return progress{io.Discard}
}

// The cursor goes back to the start of the line, so that a log line overwrites the count.
func (p progress) show(objects int) {
	fmt.Fprintf(p.terminal, "\x1b[KReading the cluster: %s\r", text.Count(objects, "object"))
}

func (p progress) clear() { fmt.Fprint(p.terminal, "\x1b[K") }
