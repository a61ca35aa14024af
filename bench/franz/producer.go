package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// With its key, a record is 200 B. The verifier reads `producer` and `serial`.
	eventFormat = `{"producer":%d,"serial":%10d,"order":"%08x","type":"order.created","items":[{"sku":"S%05d",` +
		`"name":"kettle","quantity":1,"cents":1999}],"note":"please leave by the green door"}`
	// The default batch.size of Java's producer.
	batchBytes = 16 << 10
)

// A producer numbers its committed records from 0.
type producer struct {
	client    *kgo.Client
	index     int
	random    *rand.Rand
	committed int
}

func newProducer(p plan, index int, options ...kgo.Opt) (*producer, error) {
	client, err := kgo.NewClient(append(options, p.broker, kgo.DefaultProduceTopic(p.topic))...)
	return &producer{client: client, index: index, random: rand.New(rand.NewPCG(1, uint64(index)))}, err
}

// newFiller is for backlogs, which it writes in full, uncompressed batches.
func newFiller(p plan, options ...kgo.Opt) (*producer, error) {
	return newProducer(p, 0, append(options,
		kgo.ProducerBatchMaxBytes(batchBytes), kgo.ProducerBatchCompression(kgo.NoCompression()))...)
}

func (p *producer) key() []byte {
	return fmt.Appendf(nil, "customer-%06d", p.random.IntN(1_000_000))
}

func (p *producer) record(key []byte, serial int) *kgo.Record {
	value := fmt.Appendf(make([]byte, 0, 200), eventFormat, p.index, serial, p.random.Uint32(), p.random.IntN(100_000))
	return kgo.KeySliceRecord(key, value)
}

// job is the next record, due after `delay`.
func (p *producer) job(delay time.Duration) *kgo.Record {
	record := p.record(p.key(), p.committed)
	p.committed++
	if delay > 0 {
		record.Headers = []kgo.RecordHeader{{Key: "daftar-delay-ms", Value: strconv.AppendInt(nil, delay.Milliseconds(), 10)}}
	}
	return record
}

// dueTime is when a record that `job` made may be handed out.
func dueTime(record *kgo.Record) time.Time {
	if len(record.Headers) == 0 {
		return record.Timestamp
	}
	delay, _ := strconv.Atoi(string(record.Headers[0].Value))
	return record.Timestamp.Add(time.Duration(delay) * time.Millisecond)
}

// fill sends `count` jobs, each with the delay that it asks for just then, and waits for their acks.
func (p *producer) fill(ctx context.Context, count int, delay func() time.Duration) error {
	promise := kgo.AbortingFirstErrPromise(p.client)
	for range count {
		p.client.Produce(ctx, p.job(delay()), promise.Promise())
	}
	if err := promise.Err(); err != nil {
		return fmt.Errorf("producing: %w", err)
	}
	return nil
}

func noDelay() time.Duration { return 0 }

func sendJobs(ctx context.Context, p plan, count int, delay func() time.Duration, options ...kgo.Opt) error {
	filler, err := newFiller(p, options...)
	if err != nil {
		return err
	}
	defer filler.client.Close()
	return filler.fill(ctx, count, delay)
}
