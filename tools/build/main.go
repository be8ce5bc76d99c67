// Command build builds those of the named programs under tools/ that are missing.
// Tests would do so on demand, but then the compiler would compete with their servers.
package main

import (
	"os"

	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

func main() {
	os.Exit(program.Main(func(t program.T) {
		for _, name := range os.Args[1:] {
			program.Find(t, name)
		}
	}))
}
