package drain

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Explanation puts a blocker into words. Its sentences quote the cluster, so outputs must escape them.
type Explanation struct {
	Cause string
	// WaitingHelps is the short answer, and Waiting a sentence that gives it with its grounds.
	WaitingHelps Answer
	Waiting      string
	// Fixes are alternatives, the smallest safe one first.
	Fixes []Fix
}

// Answer is yes, no or maybe.
type Answer string

// The answers.
const (
	Yes   Answer = "yes"
	Maybe Answer = "maybe"
	No    Answer = "no"
)

// Fix is one way to remove a blocker.
type Fix struct {
	Summary string
	// Command is a line for a POSIX shell, or empty.
	Command string
}

// String names the budget as kubectl would.
func (b *Budget) String() string { return b.Namespace + "/" + b.Name }

// kubectl writes a command line. Names come from the cluster or from a file, so they are quoted where need be.
func kubectl(namespace string, args ...string) string {
	words := []string{"kubectl"}
	if namespace != "" {
		words = append(words, "-n", shellWord(namespace))
	}
	for _, arg := range args {
		words = append(words, shellWord(arg))
	}
	return strings.Join(words, " ")
}

func shellWord(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./=,:"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// agree picks the words that go with a count.
func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// enumerate joins items as prose, and only counts those that would make it too long.
func enumerate(items []string) string {
	const most = 5
	switch last := len(items) - 1; {
	case last < 1:
		return strings.Join(items, "")
	case len(items) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
	default:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
}

// moment gives a time together with its distance from now.
func (r *Result) moment(t time.Time) string {
	stamp := t.UTC().Format(time.RFC3339)
	if t.Before(r.now) {
		return fmt.Sprintf("%s (%s ago)", stamp, duration.HumanDuration(r.now.Sub(t)))
	}
	return fmt.Sprintf("%s (in %s)", stamp, duration.HumanDuration(t.Sub(r.now)))
}
