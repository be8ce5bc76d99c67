package cluster

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Event is what is kept of an Event about a node.
type Event struct {
	Namespace, Name string
	// Node is a name: kubelets put no real UID in their events.
	Node, Reason string
	Count        int
	Last         time.Time
}

// EventReasons lists the reasons of the node events that are kept.
func EventReasons() []string { return []string{"SystemOOM", "OOMKilling", "Rebooted", "NodeNotReady"} }

// Key implements Record.
func (e *Event) Key() Key { return Key{Events, e.Namespace, e.Name} }

// Event converts an event of either recorder generation. It returns nil unless
// the event is about a node and has one of EventReasons.
func (*Converter) Event(event *corev1.Event) *Event {
	if event.InvolvedObject.Kind != "Node" || !slices.Contains(EventReasons(), event.Reason) {
		return nil
	}
	var series corev1.EventSeries
	if event.Series != nil {
		series = *event.Series
	}
	last := cmp.Or(
		stampOf(&metav1.Time{Time: series.LastObservedTime.Time}),
		stampOf(&event.LastTimestamp),
		stampOf(&metav1.Time{Time: event.EventTime.Time}),
		stampOf(&event.CreationTimestamp),
	)
	return &Event{
		Namespace: event.Namespace,
		Name:      event.Name,
		Node:      event.InvolvedObject.Name,
		Reason:    event.Reason,
		Count:     int(max(cmp.Or(series.Count, event.Count), 1)),
		Last:      last.Time(),
	}
}
