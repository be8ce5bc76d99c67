// Command bench measures kube-headroom from outside, against a real control plane that holds a
// generated cluster, and prints Markdown tables. It needs Linux. See docs/performance.md.
package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/kube-headroom/kube-headroom/test/harness"
	"github.com/kube-headroom/kube-headroom/test/harness/program"
)

// mode is one benchmark, with the settings that it takes when the command line gives none.
type mode struct {
	name, help string
	run        func(harness.T, settings)
	sizes      string
	shapes     []string
	lists      []string
	duration   time.Duration
}

// settings is what a mode runs with.
type settings struct {
	out              io.Writer
	binary           string
	kubeStateMetrics string
	sizes            sizes
	shapes           []string
	lists            []string
	duration         time.Duration
}

func modes() []mode {
	ordinary, stream := []string{"ordinary"}, []string{streamed}
	return []mode{
		{
			"footprint", "Memory, series, scrape time and CPU, on both list paths.", footprint,
			"100,1000,5000", ordinary, []string{streamed, listed}, 30 * time.Second,
		},
		{
			"shapes", "How time and memory grow in awkward clusters.", growth,
			"500,5000", slices.Sorted(maps.Keys(shapes())), stream, 30 * time.Second,
		},
		{"dump", "Time and memory to read a saved cluster with --from.", dump, "100,1000", ordinary, stream, 0},
		{"rules", "The time that Prometheus takes to evaluate the rule pack.", ruleCost, "5000", []string{"draining"}, stream, 5 * time.Minute},
		{"delay", "The time until a change shows in a scrape.", delay, "5000", ordinary, stream, time.Minute},
		{"soak", "Memory and series while nodes and pods come and go.", soak, "1000", ordinary, stream, 10 * time.Minute},
	}
}

func main() {
	app := kingpin.New("bench", "Measures kube-headroom against a generated cluster.")
	given := settings{out: os.Stdout}
	app.Flag("nodes", "Cluster sizes, in multiples of ten.").PlaceHolder("100,1000").SetValue(&given.sizes)
	app.Flag("shape", "Cluster shape; repeatable.").EnumsVar(&given.shapes, slices.Sorted(maps.Keys(shapes()))...)
	app.Flag("lists", "How the API server sends lists; repeatable.").EnumsVar(&given.lists, streamed, listed)
	app.Flag("duration", "How long the cluster keeps changing.").DurationVar(&given.duration)
	app.Flag("kube-state-metrics", "A binary to compare the footprint with.").ExistingFileVar(&given.kubeStateMetrics)
	all := modes()
	for _, m := range all {
		app.Command(m.name, m.help)
	}
	app.GetCommand("footprint").Default()
	name := kingpin.MustParse(app.Parse(os.Args[1:]))
	chosen := all[slices.IndexFunc(all, func(m mode) bool { return m.name == name })]

	os.Exit(program.Main(func(t harness.T) {
		if runtime.GOOS != "linux" {
			t.Fatalf("the benchmarks read /proc, which needs Linux")
		}
		chosen.run(t, chosen.complete(t, given))
	}))
}

func (m mode) complete(t harness.T, s settings) settings {
	if len(s.sizes) == 0 {
		program.Check(t, s.sizes.Set(m.sizes), "reading the default sizes")
	}
	if len(s.shapes) == 0 {
		s.shapes = m.shapes
	}
	if len(s.lists) == 0 {
		s.lists = m.lists
	}
	if s.duration <= 0 {
		s.duration = m.duration
	}
	if s.kubeStateMetrics != "" {
		path, err := filepath.Abs(s.kubeStateMetrics)
		program.Check(t, err, "finding kube-state-metrics")
		s.kubeStateMetrics = path
	}
	s.binary = harness.Binary(t)
	return s
}

// sizes is a list of node counts, as a flag.
type sizes []int

func (s *sizes) Set(text string) error {
	for field := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(field)
		if err != nil || n < 2*blockNodes || n%blockNodes != 0 {
			return errors.New("--nodes takes multiples of ten from 20 up, such as 100,1000")
		}
		*s = append(*s, n)
	}
	return nil
}

func (s *sizes) String() string { return fmt.Sprint([]int(*s)) }
