// Command codec lends franz-go's kmsg to the Python tests, so that the broker is judged by a codec that is not
// its own. It answers each line of JSON on standard input with one on standard output, and opens no socket.
//
// Messages have the field names that kmsg gives them.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"reflect"

	"daftar.test/integration/exact"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type question struct {
	Op          string // "request", "response" or "stored"
	Name        string // The API, or the kind of stored record.
	Version     int16
	Correlation int32
	Fields      map[string]any
	Bytes       []byte
}

var storedKinds = map[string]func() exact.Message{
	"OffsetCommitKey":    func() exact.Message { return new(kmsg.OffsetCommitKey) },
	"OffsetCommitValue":  func() exact.Message { return new(kmsg.OffsetCommitValue) },
	"GroupMetadataKey":   func() exact.Message { return new(kmsg.GroupMetadataKey) },
	"GroupMetadataValue": func() exact.Message { return new(kmsg.GroupMetadataValue) },
}

func newRequest(api string, version int16) (kmsg.Request, error) {
	for key := range int16(kmsg.MaxKey + 1) {
		if kmsg.NameForKey(key) == api {
			request := kmsg.RequestForKey(key)
			request.SetVersion(version)
			return request, nil
		}
	}
	return nil, fmt.Errorf("no API is called %q", api)
}

// encodeRequest returns a whole frame, with its length.
func encodeRequest(q question) (any, error) {
	request, err := newRequest(q.Name, q.Version)
	if err != nil {
		return nil, err
	}
	if err := fill(reflect.ValueOf(request).Elem(), q.Fields); err != nil {
		return nil, err
	}
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID("wire-test"))
	return plain(reflect.ValueOf(formatter.AppendRequest(nil, request, q.Correlation))), nil
}

// decodeResponse takes a frame without its length.
func decodeResponse(q question) (any, error) {
	request, err := newRequest(q.Name, q.Version)
	if err != nil {
		return nil, err
	}
	response := request.ResponseKind()
	err = exact.ReadResponse(response, q.Correlation, q.Bytes)
	return plain(reflect.ValueOf(response)), err
}

func decodeStored(q question) (any, error) {
	create, known := storedKinds[q.Name]
	if !known {
		return nil, fmt.Errorf("no stored record is called %q", q.Name)
	}
	stored := create()
	err := exact.Read(stored, q.Bytes)
	return plain(reflect.ValueOf(stored)), err
}

func answer(q question) (any, error) {
	switch q.Op {
	case "request":
		return encodeRequest(q)
	case "response":
		return decodeResponse(q)
	case "stored":
		return decodeStored(q)
	}
	return nil, fmt.Errorf("no operation is called %q", q.Op)
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	in.UseNumber() // Offsets and times do not fit a float.
	for {
		var q question
		if err := in.Decode(&q); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		result, err := answer(q)
		reply := map[string]any{"result": result}
		if err != nil {
			reply = map[string]any{"error": fmt.Sprintf("%s v%d: %v", q.Name, q.Version, err)}
		}
		if err := out.Encode(reply); err != nil {
			log.Fatal(err)
		}
	}
}
