package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	recordsEach = 10
	keysEach    = 3
	// With its key, a record is 200 B. The verifier reads `producer` and `serial`.
	eventFormat = `{"producer":%d,"serial":%10d,"order":"%08x","type":"order.created","items":[{"sku":"S%05d",` +
		`"name":"kettle","quantity":1,"cents":1999}],"note":"please leave by the green door"}`
	// The serial of every record in an aborted transaction.
	abortedSerial = -1
)

// A producer numbers its committed records from 0.
type producer struct {
	client    *kgo.Client
	index     int
	random    *rand.Rand
	committed int
}

// newProducer leaves franz-go's settings alone, so it uses KIP-890 wherever the broker offers that.
func newProducer(p plan, index int) (*producer, error) {
	client, err := kgo.NewClient(p.broker, kgo.DefaultProduceTopic(p.topic),
		kgo.TransactionalID(fmt.Sprintf("%s-%d", p.topic, index)))
	return &producer{client: client, index: index, random: rand.New(rand.NewPCG(1, uint64(index)))}, err
}

func (p *producer) key() []byte {
	return fmt.Appendf(nil, "customer-%06d", p.random.IntN(1_000_000))
}

func (p *producer) record(key []byte, serial int) *kgo.Record {
	value := fmt.Appendf(make([]byte, 0, 200), eventFormat, p.index, serial, p.random.Uint32(), p.random.IntN(100_000))
	return kgo.KeySliceRecord(key, value)
}

func (p *producer) transact(ctx context.Context, records []*kgo.Record, end kgo.TransactionEndTry) error {
	if err := p.client.BeginTransaction(); err != nil {
		return fmt.Errorf("beginning a transaction: %w", err)
	}
	if err := p.client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return fmt.Errorf("producing: %w", err)
	}
	if err := p.client.EndTransaction(ctx, end); err != nil {
		return fmt.Errorf("ending a transaction: %w", err)
	}
	return nil
}

// abortEverywhere pays for the first visit to each partition, and leaves there what no reader may see.
func (p *producer) abortEverywhere(ctx context.Context) error {
	records := make([]*kgo.Record, 20*partitions)
	for i := range records {
		records[i] = p.record(p.key(), abortedSerial)
	}
	return p.transact(ctx, records, kgo.TryAbort)
}

func (p *producer) commitUntil(ctx context.Context, deadline time.Time) error {
	var keys [keysEach][]byte
	var records [recordsEach]*kgo.Record
	for time.Now().Before(deadline) {
		for i := range keys {
			keys[i] = p.key()
		}
		for i := range records {
			records[i] = p.record(keys[i%keysEach], p.committed+i)
		}
		if err := p.transact(ctx, records[:], kgo.TryCommit); err != nil {
			return err
		}
		p.committed += recordsEach
	}
	return nil
}
