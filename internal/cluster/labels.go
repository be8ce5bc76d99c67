package cluster

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"
)

// Labels is a label set packed into one string, sorted by key. It is
// comparable, takes a fraction of a map's memory, and holds no pointers for the
// garbage collector to follow. It implements apimachinery's labels.Labels.
type Labels string

// NewLabels packs a label set.
func NewLabels(set map[string]string) Labels {
	var (
		keyBuffer [32]string
		buffer    [1024]byte
	)
	keys := slices.AppendSeq(keyBuffer[:0], maps.Keys(set))
	slices.Sort(keys)
	packed := buffer[:0]
	for _, key := range keys {
		for _, s := range [...]string{key, set[key]} {
			packed = append(binary.AppendUvarint(packed, uint64(len(s))), s...)
		}
	}
	return Labels(packed)
}

// All yields each key and value.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for rest := l; rest != ""; {
			var key, value string
			key, rest = rest.next()
			value, rest = rest.next()
			if !yield(key, value) {
				return
			}
		}
	}
}

func (l Labels) next() (string, Labels) {
	size, width := binary.Uvarint([]byte(l[:min(len(l), binary.MaxVarintLen32)]))
	end := width + int(size)
	return string(l[width:end]), l[end:]
}

// Lookup returns a label's value, and whether the label is set.
func (l Labels) Lookup(key string) (string, bool) {
	for k, value := range l.All() {
		if k == key {
			return value, true
		}
	}
	return "", false
}

// Has reports whether a label is set.
func (l Labels) Has(key string) bool {
	_, ok := l.Lookup(key)
	return ok
}

// Get returns a label's value, or "".
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}
