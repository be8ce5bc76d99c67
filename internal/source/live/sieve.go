package live

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// sieve takes fields out of a protobuf message. A field whose entry is nil goes, and one
// whose entry is a sieve is sifted in turn. The rest stay, so a field that is new to the API does too.
type sieve map[protowire.Number]sieve

// podSieve drops the bulk of a pod, of which no record keeps anything. To decode it would be a third of the first sync's CPU.
func podSieve() sieve {
	container := sieveOf[corev1.Container](`Image Command Args WorkingDir Ports EnvFrom Env ResizePolicy VolumeMounts LivenessProbe ReadinessProbe
		StartupProbe Lifecycle TerminationMessagePath TerminationMessagePolicy ImagePullPolicy SecurityContext`, nil)
	status := sieveOf[corev1.ContainerStatus]("State LastTerminationState Image ImageID ContainerID VolumeMounts User", nil)
	volume := sieveOf[corev1.Volume]("", map[string]sieve{"VolumeSource": sieveOf[corev1.VolumeSource]("Secret ConfigMap Projected DownwardAPI", nil)})
	return sieveOf[corev1.Pod]("", map[string]sieve{
		"ObjectMeta": sieveOf[metav1.ObjectMeta]("ManagedFields", nil),
		"Spec": sieveOf[corev1.PodSpec]("EphemeralContainers SecurityContext TopologySpreadConstraints",
			map[string]sieve{"Containers": container, "InitContainers": container, "Volumes": volume}),
		"Status": sieveOf[corev1.PodStatus]("HostIPs PodIPs EphemeralContainerStatuses",
			map[string]sieve{"ContainerStatuses": status, "InitContainerStatuses": status}),
	})
}

// sieveOf takes the fields of a message by their Go names.
func sieveOf[Message any](dropped string, sifted map[string]sieve) sieve {
	s := sieve{}
	for field := range reflect.TypeFor[Message]().Fields() {
		if inner, ok := sifted[field.Name]; ok || slices.Contains(strings.Fields(dropped), field.Name) {
			number, _ := strconv.Atoi(strings.Split(field.Tag.Get("protobuf"), ",")[1])
			s[protowire.Number(number)] = inner
		}
	}
	return s
}

// sift works in place, and returns the start of message. It leaves what is malformed for the decoder to refuse.
func (s sieve) sift(message []byte) []byte {
	kept := message[:0]
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return append(kept, message...)
		}
		field := message[:size]
		message = message[size:]
		switch inner, listed := s[number]; {
		case !listed, wireType != protowire.BytesType:
			kept = append(kept, field...)
		case inner != nil:
			_, _, tagSize := protowire.ConsumeTag(field)
			value, _ := protowire.ConsumeBytes(field[tagSize:])
			value = inner.sift(value)
			kept = protowire.AppendBytes(protowire.AppendTag(kept, number, wireType), value)
		}
	}
	return kept
}

// siftingPods wraps a negotiator, so that pods and their lists are sifted before they are decoded from protobuf.
type siftingPods struct {
	runtime.NegotiatedSerializer
	pod sieve
}

func (n siftingPods) SupportedMediaTypes() []runtime.SerializerInfo {
	types := slices.Clone(n.NegotiatedSerializer.SupportedMediaTypes())
	for i := range types {
		if types[i].MediaType == runtime.ContentTypeProtobuf {
			types[i].Serializer = podDecoder{types[i].Serializer, map[string]sieve{
				envelopeOf("Pod"):     sieveOf[runtime.Unknown]("", map[string]sieve{"Raw": n.pod}),
				envelopeOf("PodList"): sieveOf[runtime.Unknown]("", map[string]sieve{"Raw": sieveOf[corev1.PodList]("", map[string]sieve{"Items": n.pod})}),
			}}
		}
	}
	return types
}

// magic starts every object in protobuf. A runtime.Unknown follows, with the type first.
const magic = "k8s\x00"

func envelopeOf(kind string) string {
	typeMeta, _ := (&runtime.TypeMeta{APIVersion: "v1", Kind: kind}).Marshal() // it cannot fail
	return string(protowire.AppendBytes(protowire.AppendTag([]byte(magic), 1, protowire.BytesType), typeMeta))
}

type podDecoder struct {
	runtime.Serializer
	byEnvelope map[string]sieve
}

// Decode overwrites data, which client-go decodes only once.
func (d podDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	for envelope, s := range d.byEnvelope {
		if bytes.HasPrefix(data, []byte(envelope)) {
			data = data[:len(magic)+len(s.sift(data[len(magic):]))]
		}
	}
	return d.Serializer.Decode(data, defaults, into)
}
