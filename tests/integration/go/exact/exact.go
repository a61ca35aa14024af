// Package exact reads messages with franz-go's kmsg, and forgives nothing.
package exact

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Message is anything that kmsg both reads and writes.
type Message interface {
	ReadFrom([]byte) error
	AppendTo([]byte) []byte
}

// Read encodes what it read again, because kmsg by itself forgives bytes left over and nulls where the protocol
// has none.
func Read(into Message, given []byte) error {
	if err := into.ReadFrom(given); err != nil {
		return fmt.Errorf("%w: %.256x", err, given)
	}
	if again := into.AppendTo(nil); !bytes.Equal(again, given) {
		return fmt.Errorf("%d bytes read back as %d:\n%.256x\n%.256x", len(given), len(again), given, again)
	}
	return nil
}

// ReadResponse takes a frame without its length.
func ReadResponse(into kmsg.Response, correlation int32, frame []byte) error {
	header := binary.BigEndian.AppendUint32(nil, uint32(correlation))
	if into.IsFlexible() && into.Key() != kmsg.ApiVersions.Int16() {
		header = append(header, 0) // No tagged fields.
	}
	body, found := bytes.CutPrefix(frame, header)
	if !found {
		return fmt.Errorf("the reply should begin with %x, but is %.64x", header, frame)
	}
	return Read(into, body)
}
