package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// As in bench/queues.yaml.
	routeTarget = "daftar-load-copies"
	// For each second that a round is meant to last.
	routedEachSecond = 500_000
)

func awaitRecords(ctx context.Context, p plan, count int) error {
	return await(ctx, 5*time.Millisecond, func() error {
		ends, err := p.admin.ListEndOffsets(ctx, p.topic)
		found := 0
		ends.Each(func(end kadm.ListedOffset) { found += int(end.Offset) })
		if found < count {
			return errors.Join(err, fmt.Errorf("%s has %d of %d records", p.topic, found, count))
		}
		return nil
	})
}

// routeBacklog writes its backlog in one transaction, so that the route gets all of it at once, at the commit.
func routeBacklog(ctx context.Context, p plan) (any, error) {
	filler, err := newFiller(p, kgo.TransactionalID(p.topic), kgo.TransactionTimeout(patience))
	if err != nil {
		return nil, err
	}
	defer filler.client.Close()
	if err := filler.client.BeginTransaction(); err != nil {
		return nil, err
	}
	backlog := int(p.duration.Seconds() * routedEachSecond)
	if err := filler.fill(ctx, backlog, noDelay); err != nil {
		return nil, err
	}
	target := p
	target.topic = routeTarget
	result, err := measure(p, "records", func() (int, error) {
		if err := filler.client.EndTransaction(ctx, kgo.TryCommit); err != nil {
			return 0, err
		}
		return backlog, awaitRecords(ctx, target, backlog)
	})
	if err != nil {
		return nil, err
	}
	return result, verify(ctx, target, []*producer{filler})
}
