// Command codec lends franz-go's kmsg to the Python tests, so that the broker is judged by a codec that is not
// its own. It answers each line of JSON on standard input with one on standard output, and opens no socket.
//
// Messages have the field names that kmsg gives them.
package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"reflect"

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

type message interface {
	ReadFrom([]byte) error
	AppendTo([]byte) []byte
}

var storedKinds = map[string]func() message{
	"OffsetCommitKey":    func() message { return new(kmsg.OffsetCommitKey) },
	"OffsetCommitValue":  func() message { return new(kmsg.OffsetCommitValue) },
	"GroupMetadataKey":   func() message { return new(kmsg.GroupMetadataKey) },
	"GroupMetadataValue": func() message { return new(kmsg.GroupMetadataValue) },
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
	header := binary.BigEndian.AppendUint32(nil, uint32(q.Correlation))
	if response.IsFlexible() && response.Key() != kmsg.ApiVersions.Int16() {
		header = append(header, 0) // No tagged fields.
	}
	body, found := bytes.CutPrefix(q.Bytes, header)
	if !found {
		return nil, fmt.Errorf("the reply should begin with %x, but is %.64x", header, q.Bytes)
	}
	return decodeExactly(response, body)
}

func decodeStored(q question) (any, error) {
	create, known := storedKinds[q.Name]
	if !known {
		return nil, fmt.Errorf("no stored record is called %q", q.Name)
	}
	return decodeExactly(create(), q.Bytes)
}

// decodeExactly encodes what it read again, because kmsg by itself forgives bytes left over and nulls where the
// protocol has none.
func decodeExactly(into message, given []byte) (any, error) {
	if err := into.ReadFrom(given); err != nil {
		return nil, fmt.Errorf("%w: %.256x", err, given)
	}
	if again := into.AppendTo(nil); !bytes.Equal(again, given) {
		return nil, fmt.Errorf("%d bytes read back as %d:\n%.256x\n%.256x", len(given), len(again), given, again)
	}
	return plain(reflect.ValueOf(into)), nil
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
