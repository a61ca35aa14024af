package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

const workerCount = 8

type place struct {
	partition int32
	offset    int64
}

type worker struct {
	client *kgo.Client
	taken  []place
}

// A team is the workers of one share group, which accept every job.
type team struct {
	workers []*worker
	taken   atomic.Int64
	refusal atomic.Pointer[error]
}

func hire(p plan, count int, options ...kgo.Opt) (*team, error) {
	t := &team{}
	options = append(options, p.broker, kgo.ShareGroup(p.topic), kgo.ConsumeTopics(p.topic), kgo.ShareAckCallback(t.hear))
	for range count {
		client, err := kgo.NewClient(options...)
		if err != nil {
			t.dismiss()
			return nil, err
		}
		t.workers = append(t.workers, &worker{client: client})
	}
	return t, nil
}

func (t *team) dismiss() {
	for _, each := range t.workers {
		each.client.Close()
	}
}

func (t *team) hear(_ *kgo.Client, results kgo.ShareAckResults) {
	for _, result := range results {
		if result.Err != nil {
			t.refusal.Store(new(result.Err))
		}
	}
}

// settle waits until every worker has been told of the group's final assignment.
func (t *team) settle(ctx context.Context, p plan) error {
	return await(ctx, 100*time.Millisecond, func() error {
		groups, err := p.admin.DescribeShareGroups(ctx, p.topic)
		group, told := groups[p.topic], 0
		for _, member := range group.Members {
			if member.MemberEpoch == group.GroupEpoch && len(member.Assignment) > 0 {
				told++
			}
		}
		if told != len(t.workers) {
			return errors.Join(err, group.Err, fmt.Errorf("%d of %d workers have their partitions", told, len(t.workers)))
		}
		return nil
	})
}

// work returns once `count` jobs have been accepted, each on its first attempt, and the broker has confirmed it.
// Each worker calls `note` with each of its jobs.
func (t *team) work(ctx context.Context, count int, note func(*kgo.Record)) error {
	polling, stop := context.WithCancel(ctx)
	defer stop()
	var group errgroup.Group
	for _, each := range t.workers {
		group.Go(func() error {
			defer stop()
			for t.taken.Load() < int64(count) && polling.Err() == nil {
				if err := t.poll(polling, each, note); err != nil {
					return err
				}
			}
			stop()
			return each.client.FlushAcks(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("after %d of %d jobs: %w", t.taken.Load(), count, err)
	}
	return t.check(count)
}

func (t *team) poll(ctx context.Context, w *worker, note func(*kgo.Record)) error {
	fetches := w.client.PollFetches(ctx)
	if err := fetches.Err(); err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	for record := range fetches.RecordsAll() {
		if record.DeliveryCount() != 1 {
			return fmt.Errorf("offset %d of partition %d came a second time", record.Offset, record.Partition)
		}
		note(record)
		record.Ack(kgo.AckAccept)
		w.taken = append(w.taken, place{record.Partition, record.Offset})
	}
	t.taken.Add(int64(fetches.NumRecords()))
	return nil
}

func (t *team) check(count int) error {
	if refusal := t.refusal.Load(); refusal != nil {
		return fmt.Errorf("an accept was refused: %w", *refusal)
	}
	distinct := make(map[place]bool, count)
	for _, each := range t.workers {
		for _, job := range each.taken {
			distinct[job] = true
		}
	}
	if taken := int(t.taken.Load()); taken != count || len(distinct) != count {
		return fmt.Errorf("%d jobs were sent, but %d were taken, of which %d differ", count, taken, len(distinct))
	}
	return nil
}

// lag is how many of the topic's jobs the broker has yet to see finished, in the partitions that the group knows.
func lag(ctx context.Context, p plan) (total int64, err error) {
	groups, err := p.admin.DescribeShareGroupOffsets(ctx, p.topic)
	groups[p.topic].Offsets.Each(func(offset kadm.ShareOffset) {
		total += offset.Lag
		if offset.Lag < 0 {
			err = errors.Join(err, offset.Err, fmt.Errorf("partition %d has no lag", offset.Partition))
		}
	})
	return total, errors.Join(err, groups[p.topic].Err)
}

func awaitLag(ctx context.Context, p plan, wanted int64) error {
	return await(ctx, 100*time.Millisecond, func() error {
		found, err := lag(ctx, p)
		if err == nil && found != wanted {
			return fmt.Errorf("the broker has %d unfinished jobs, not %d", found, wanted)
		}
		return err
	})
}
