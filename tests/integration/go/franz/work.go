package main

import (
	"cmp"
	"context"
	"log"
	"maps"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var verdicts = map[string]kgo.AckStatus{"accept": kgo.AckAccept, "release": kgo.AckRelease, "reject": kgo.AckReject}

type worker struct {
	job
	client  *kgo.Client
	refused atomic.Bool // Whether an acknowledgement has failed since the last look.
}

func work(ctx context.Context, j job) {
	w := &worker{job: j}
	options := []kgo.Opt{
		kgo.ShareGroup(j.Group), kgo.ConsumeTopics(strings.Split(j.Topic, ",")...), kgo.ShareAckCallback(w.hear),
	}
	if j.Batch > 0 {
		options = append(options, kgo.ShareMaxRecords(j.Batch))
	}
	emit(object{"started": time.Now().UnixMilli()})
	w.client = connect(j, options...)
	defer w.client.Close()
	for left := cmp.Or(j.Limit, math.MaxInt32); left > 0 && ctx.Err() == nil; {
		fetches := w.client.PollFetches(ctx)
		fetches.EachError(func(_ string, _ int32, err error) { log.Print(err) })
		fetches.EachRecord(func(r *kgo.Record) {
			if left > 0 && ctx.Err() == nil {
				w.take(r)
				left--
			}
		})
	}
}

func (w *worker) hear(_ *kgo.Client, results kgo.ShareAckResults) {
	for _, result := range results {
		if result.Err != nil {
			log.Print("not confirmed: ", result.Err)
			w.refused.Store(true)
		}
	}
}

func (w *worker) take(r *kgo.Record) {
	taken := contents(r)
	maps.Copy(taken, object{"topic": r.Topic, "partition": r.Partition, "offset": r.Offset})
	maps.Copy(taken, object{"attempt": r.DeliveryCount(), "at": time.Now().UnixMilli()})
	emit(object{"job": taken})
	time.Sleep(time.Duration(w.Seconds * float64(time.Second)))
	verdict := cmp.Or(w.Verdicts[string(r.Value)], "accept")
	r.Ack(verdicts[verdict])
	check(w.client.FlushAcks(context.Background()))
	if !w.refused.Swap(false) {
		taken["verdict"] = verdict
		emit(object{"done": taken})
	}
}
