package main

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	recordsEach = 10
	keysEach    = 3
	// The serial of every record in an aborted transaction.
	abortedSerial = -1
)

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

// transactions leaves franz-go's settings alone, so it uses KIP-890 wherever the broker offers that.
func transactions(ctx context.Context, p plan) (any, error) {
	producers := make([]*producer, p.clients)
	for index := range producers {
		each, err := newProducer(p, index, kgo.TransactionalID(fmt.Sprintf("%s-%d", p.topic, index)))
		if err != nil {
			return nil, err
		}
		defer each.client.Close()
		producers[index] = each
	}
	if err := together(producers, func(each *producer) error { return each.abortEverywhere(ctx) }); err != nil {
		return nil, err
	}
	result, err := measure(p, "transactions", func() (committed int, err error) {
		deadline := time.Now().Add(p.duration)
		err = together(producers, func(each *producer) error { return each.commitUntil(ctx, deadline) })
		for _, each := range producers {
			committed += each.committed / recordsEach
		}
		return committed, err
	})
	if err != nil {
		return nil, err
	}
	return result, verify(ctx, p, producers)
}
