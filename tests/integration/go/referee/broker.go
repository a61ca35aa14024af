package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"time"

	"daftar.test/integration/exact"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const patience = 20 * time.Second

var (
	errHungUp  = errors.New("hung up")
	errNoReply = errors.New("no reply")
)

type broker struct {
	address string
	isKafka bool
}

// A client has one request in flight at most, and connects again after a failure.
type client struct {
	broker      *broker
	id          string
	socket      net.Conn
	correlation int32
}

func (c *client) close() {
	if c.socket != nil {
		c.socket.Close()
		c.socket = nil
	}
}

// send leaves any failure for receive to find.
func (c *client) send(request kmsg.Request) {
	if c.socket == nil {
		socket, err := net.DialTimeout("tcp", c.broker.address, patience)
		if err != nil {
			log.Fatalf("the broker is gone: %v", err)
		}
		c.socket = socket
	}
	c.correlation++
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(c.id))
	c.socket.Write(formatter.AppendRequest(nil, request, c.correlation))
}

func (c *client) readFrame() ([]byte, error) {
	c.socket.SetReadDeadline(time.Now().Add(patience))
	var size uint32
	if err := binary.Read(c.socket, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(c.socket, frame)
	return frame, err
}

// receive returns an empty reply beside an error, so that a story can go on.
func (c *client) receive(request kmsg.Request) (kmsg.Response, error) {
	if produce, is := request.(*kmsg.ProduceRequest); is && produce.Acks == 0 {
		// All that it can show is whether the connection lives on.
		_, err := c.ask(&kmsg.ApiVersionsRequest{})
		return request.ResponseKind(), err
	}
	frame, err := c.readFrame()
	if err != nil {
		c.close()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return request.ResponseKind(), errNoReply
		}
		return request.ResponseKind(), errHungUp
	}
	reply := request.ResponseKind()
	if request.Key() == kmsg.ApiVersions.Int16() && request.GetVersion() > request.MaxVersion() {
		reply.SetVersion(0)
	}
	if err := exact.ReadResponse(reply, c.correlation, frame); err != nil {
		return request.ResponseKind(), fmt.Errorf("unreadable: %w", err)
	}
	return reply, nil
}

func (c *client) ask(request kmsg.Request) (kmsg.Response, error) {
	c.send(request)
	return c.receive(request)
}

// must is for requests that only prepare or wait, and so are not compared.
func (c *client) must(request kmsg.Request) kmsg.Response {
	reply, err := c.ask(request)
	if err != nil {
		log.Fatalf("%s to %s: %v", kmsg.NameForKey(request.Key()), c.broker.address, err)
	}
	return reply
}

// eventually reports whether the condition came to hold.
func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

type versionRange struct{ oldest, newest int16 }

type versionTable map[kmsg.Key]versionRange

func (b *broker) versions() versionTable {
	c := client{broker: b}
	defer c.close()
	table := versionTable{}
	for _, api := range c.must(&kmsg.ApiVersionsRequest{}).(*kmsg.ApiVersionsResponse).ApiKeys {
		table[kmsg.Key(api.ApiKey)] = versionRange{api.MinVersion, api.MaxVersion}
	}
	return table
}

// sharedWith leaves out the versions that Kafka has dropped, which tellVersions sends. It keeps the APIs that
// only Kafka has, so that a story that needs one fails.
func (t versionTable) sharedWith(kafka versionTable) versionTable {
	shared := versionTable{}
	for key, theirs := range kafka {
		shared[key] = theirs
		if ours, served := t[key]; served {
			shared[key] = versionRange{max(ours.oldest, theirs.oldest), ours.newest}
		}
	}
	shared[kmsg.Produce] = versionRange{3, shared[kmsg.Produce].newest} // Both advertise it from 0.
	return shared
}
