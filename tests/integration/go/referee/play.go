package main

import (
	"crypto/sha256"
	"math"
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// An exchange is one line of a transcript.
type exchange struct {
	request  kmsg.Request // Nil for a note.
	asked    fact
	reply    fact
	occasion string
}

// A play is one story being told to one broker. Its choices may depend on the seed and on what is compared, and on
// nothing else, so that both plays make the same ones for as long as the brokers agree.
type play struct {
	match
	random     *rand.Rand
	main       *client
	clients    []*client
	reader     *factReader
	transcript []exchange
	occasion   string // Marks the next exchange for an entry in tolerated.go, where the request alone does not.
}

func perform(m match, b *broker, tell func(*play)) []exchange {
	p := &play{
		match:  m,
		random: rand.New(rand.NewChaCha8(sha256.Sum256([]byte(m.name)))),
		reader: newFactReader(m, b),
	}
	p.main = &client{broker: b, id: "referee"}
	tell(p)
	for _, c := range append(p.clients, p.main) {
		c.close()
	}
	return p.transcript
}

func (p *play) newClient(id string) *client {
	p.clients = append(p.clients, &client{broker: p.main.broker, id: id})
	return p.clients[len(p.clients)-1]
}

func (p *play) record(request kmsg.Request, reply kmsg.Response, failure error) {
	p.transcript = append(p.transcript, exchange{
		request: request, reply: p.reader.reply(reply, failure), asked: p.reader.request(request), occasion: p.occasion,
	})
	p.occasion = ""
}

// note adds something that the story has worked out to what is compared.
func (p *play) note(name string, value any) {
	p.transcript = append(p.transcript, exchange{reply: p.reader.note(name, value)})
}

// call sends a request at any version.
func (p *play) call(request kmsg.Request) kmsg.Response { return p.callFrom(0, request) }

func (p *play) callFrom(oldest int16, request kmsg.Request) kmsg.Response {
	return p.callAt(p.version(kmsg.Key(request.Key()), oldest, math.MaxInt16), request)
}

func (p *play) callAt(version int16, request kmsg.Request) kmsg.Response {
	request.SetVersion(version)
	ask := (*client).ask
	if p.main.broker.isKafka {
		ask = askWhenReady
	}
	reply, failure := ask(p.main, request)
	p.record(request, reply, failure)
	return reply
}

// begin sends a request that may have to wait for others, and returns the function that collects its reply.
func (p *play) begin(c *client, request kmsg.Request) func() kmsg.Response {
	c.send(request)
	return func() kmsg.Response {
		reply, failure := c.receive(request)
		p.record(request, reply, failure)
		return reply
	}
}

// version picks one that both brokers serve, within the bounds.
func (p *play) version(api kmsg.Key, oldest, newest int16) int16 {
	oldest, newest = max(oldest, p.versions[api].oldest), min(newest, p.versions[api].newest)
	return oldest + int16(p.random.IntN(int(newest-oldest)+1))
}

func (p *play) oneIn(n int) bool { return p.random.IntN(n) == 0 }

// wander takes that many random steps. Naming a step twice doubles its share.
func (p *play) wander(count int, steps ...func()) {
	for range count {
		pick(p, steps...)()
	}
}

func pick[T any](p *play, choices ...T) T { return choices[p.random.IntN(len(choices))] }

// mostly keeps each fault rare, so that most requests get far enough to change something.
func mostly[T any](p *play, usual T, odd ...T) T {
	if p.oneIn(10) {
		return pick(p, odd...)
	}
	return usual
}

// some makes from one to that many values.
func some[T any](p *play, most int, make func() T) []T {
	values := []T{}
	for range 1 + p.random.IntN(most) {
		values = append(values, make())
	}
	return values
}

// subset keeps each value, in order, with an even chance. It is never nil, which the wire would take for null.
func subset[T any](p *play, values ...T) []T {
	kept := []T{}
	for _, value := range values {
		if p.oneIn(2) {
			kept = append(kept, value)
		}
	}
	return kept
}

func each[From, To any](values []From, convert func(From) To) []To {
	converted := []To{}
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}
