package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

const (
	betweenDueJobs = time.Millisecond
	postponedJobs  = 1_000_000
)

type status struct{ Waiting int64 }

func queueStatus(ctx context.Context, p plan) (found status, err error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig,
		ResourceName: p.topic,
		ConfigNames:  []string{"daftar.queue.status"},
	}}
	reply, err := request.RequestWith(ctx, p.client)
	if err != nil {
		return found, err
	}
	resource := reply.Resources[0]
	if len(resource.Configs) != 1 || resource.Configs[0].Value == nil {
		return found, errors.Join(kerr.ErrorForCode(resource.ErrorCode), errors.New("the queue has no status"))
	}
	err = json.Unmarshal([]byte(*resource.Configs[0].Value), &found)
	return found, err
}

// A lateness says how long after they became due jobs reached a worker.
type lateness struct {
	Median float64 `json:"median_seconds"`
	P99    float64 `json:"p99_seconds"`
}

func summarize(all []time.Duration) (lateness, error) {
	if len(all) == 0 {
		return lateness{}, errors.New("the round is too short")
	}
	slices.Sort(all)
	if all[0] < 0 {
		return lateness{}, fmt.Errorf("a job came %v early", -all[0])
	}
	return lateness{all[len(all)/2].Seconds(), all[len(all)*99/100].Seconds()}, nil
}

// trickle sends jobs at a steady pace. Every other one has a delay.
func trickle(ctx context.Context, p plan, count int) error {
	start, sent := time.Now(), 0
	return sendJobs(ctx, p, count, func() time.Duration {
		sent++
		time.Sleep(time.Until(start.Add(time.Duration(sent) * betweenDueJobs)))
		return time.Duration(sent%2) * (200*time.Millisecond + rand.N(800*time.Millisecond))
	}, kgo.ProducerLinger(0))
}

func awaitDueJobs(ctx context.Context, p plan) (any, error) {
	workers, err := hire(p, workerCount)
	if err != nil {
		return nil, err
	}
	defer workers.dismiss()
	if err := workers.settle(ctx, p); err != nil {
		return nil, err
	}
	var lock sync.Mutex
	late := map[bool][]time.Duration{} // By whether the job had a delay.
	count := int(p.duration / betweenDueJobs)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return trickle(ctx, p, count) })
	group.Go(func() error {
		return workers.work(ctx, count, func(job *kgo.Record) {
			lock.Lock()
			defer lock.Unlock()
			delayed := len(job.Headers) > 0
			late[delayed] = append(late[delayed], time.Since(dueTime(job)))
		})
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	delayed, delayedErr := summarize(late[true])
	plain, plainErr := summarize(late[false])
	return map[string]lateness{"delayed": delayed, "plain": plain}, errors.Join(delayedErr, plainErr)
}

func awaitPostponed(ctx context.Context, p plan) error {
	return await(ctx, 100*time.Millisecond, func() error {
		found, err := queueStatus(ctx, p)
		if err == nil && found.Waiting != postponedJobs {
			return fmt.Errorf("%d jobs are waiting, not %d", found.Waiting, postponedJobs)
		}
		return err
	})
}

// postponeJobs returns once the queue has taken in a million jobs, each with a due time of its own.
func postponeJobs(ctx context.Context, p plan) (any, error) {
	workers, err := hire(p, 1) // A group learns its topics from its first worker.
	if err != nil {
		return nil, err
	}
	defer workers.dismiss()
	if err := workers.settle(ctx, p); err != nil {
		return nil, err
	}
	if err := sendJobs(ctx, p, postponedJobs, func() time.Duration { return time.Hour + rand.N(time.Hour) }); err != nil {
		return nil, err
	}
	return status{postponedJobs}, awaitPostponed(ctx, p)
}

// takeFirstJob sends a job behind the postponed ones, and says at what time a new worker had it.
func takeFirstJob(ctx context.Context, p plan) (any, error) {
	if err := sendJobs(ctx, p, 1, noDelay, kgo.ProducerLinger(0)); err != nil {
		return nil, err
	}
	workers, err := hire(p, 1)
	if err != nil {
		return nil, err
	}
	defer workers.dismiss()
	var served time.Time
	if err := workers.work(ctx, 1, func(*kgo.Record) { served = time.Now() }); err != nil {
		return nil, err
	}
	return map[string]float64{"served_at": float64(served.UnixMicro()) / 1e6}, awaitPostponed(ctx, p)
}
