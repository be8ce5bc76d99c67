package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
)

// Entry is an object as etcd holds it, in JSON or protobuf. A nil Value stands for its removal.
type Entry struct {
	Key   string
	Value []byte
}

// Store writes entries to etcd behind the API server's back, which is far quicker than going through it.
// They make one transaction, which etcd limits to 128 entries and 1.5 MiB.
func (c *Cluster) Store(ctx context.Context, entries ...Entry) error {
	type pair struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value,omitempty"`
	}
	operations := make([]map[string]pair, len(entries))
	for i, entry := range entries {
		verb := "requestPut"
		if entry.Value == nil {
			verb = "requestDeleteRange"
		}
		operations[i] = map[string]pair{verb: {[]byte(entry.Key), entry.Value}}
	}
	body, err := json.Marshal(map[string][]map[string]pair{"success": operations})
	if err != nil {
		return err
	}
	_, err = fetch(ctx, http.MethodPost, c.etcdURL+"/v3/kv/txn", bytes.NewReader(body))
	return err
}
