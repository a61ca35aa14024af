package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	jobsAtATime = 10
	// For each second that a round is meant to last.
	backlogEachSecond = 100_000
)

func startAtEarliest(ctx context.Context, p plan) error {
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig,
		ResourceName: p.topic,
		Configs:      []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "share.auto.offset.reset", Value: new("earliest")}},
	}}
	reply, err := request.RequestWith(ctx, p.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(reply.Resources[0].ErrorCode)
}

// shareGroup drains a backlog with a share group of Kafka's kind, and deletes the group.
func shareGroup(ctx context.Context, p plan) (any, error) {
	if err := startAtEarliest(ctx, p); err != nil {
		return nil, fmt.Errorf("configuring the group: %w", err)
	}
	result, err := drain(ctx, p, 0)
	if err != nil {
		return nil, err
	}
	deleted, err := p.admin.DeleteGroup(ctx, p.topic)
	return result, errors.Join(err, deleted.Err)
}

// drainBacklog does the same for a queue, beside whatever jobs wait there.
func drainBacklog(ctx context.Context, p plan) (any, error) {
	status, err := queueStatus(ctx, p)
	if err != nil {
		return nil, err
	}
	return drain(ctx, p, status.Waiting)
}

func drain(ctx context.Context, p plan, waiting int64) (measurement, error) {
	backlog := int(p.duration.Seconds() * backlogEachSecond)
	if err := sendJobs(ctx, p, backlog, noDelay); err != nil {
		return measurement{}, err
	}
	// Kafka reads all that a fetch allows, however few jobs it then hands out.
	workers, err := hire(p, workerCount,
		kgo.ShareMaxRecords(jobsAtATime), kgo.ShareMaxRecordsStrict(), kgo.FetchMaxBytes(batchBytes))
	if err != nil {
		return measurement{}, err
	}
	defer workers.dismiss()
	if err := workers.settle(ctx, p); err != nil {
		return measurement{}, err
	}
	result, err := measureDraining(ctx, p, workers, backlog)
	if err != nil {
		return measurement{}, err
	}
	return result, awaitLag(ctx, p, waiting)
}

// measureDraining stops the clock when the first partition runs dry, since some workers may then be idle.
func measureDraining(ctx context.Context, p plan, workers *team, backlog int) (measurement, error) {
	ends, err := p.admin.ListEndOffsets(ctx, p.topic)
	if err = errors.Join(err, ends.Error()); err != nil {
		return measurement{}, err
	}
	var last [partitions]int64
	for index := range last {
		last[index] = ends[p.topic][int32(index)].Offset - 1
	}
	dry, finished := make(chan struct{}), make(chan error, 1)
	runDry := sync.OnceFunc(func() { close(dry) })
	result, err := measure(p, "jobs", func() (int, error) {
		go func() {
			defer runDry()
			finished <- workers.work(ctx, backlog, func(job *kgo.Record) {
				if job.Offset == last[job.Partition] {
					runDry()
				}
			})
		}()
		<-dry
		return int(workers.taken.Load()), nil
	})
	if err != nil {
		return measurement{}, err
	}
	return result, <-finished
}
