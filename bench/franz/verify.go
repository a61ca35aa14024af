package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A checklist says, by producer and serial, which committed records have been read.
type checklist [][]bool

func (c checklist) tick(record *kgo.Record) error {
	var event struct{ Producer, Serial uint }
	err := json.Unmarshal(record.Value, &event) // Refuses abortedSerial.
	if err != nil || event.Producer >= uint(len(c)) || event.Serial >= uint(len(c[event.Producer])) {
		return fmt.Errorf("read_committed sees a record that was never committed: %q", record.Value)
	}
	if c[event.Producer][event.Serial] {
		return fmt.Errorf("read_committed sees a record twice: %q", record.Value)
	}
	c[event.Producer][event.Serial] = true
	return nil
}

// endPartitions gives each a last record, without a value, which read_committed reaches only once every
// transaction before it is decided.
func endPartitions(ctx context.Context, client *kgo.Client, topic string) error {
	records := make([]*kgo.Record, partitions)
	for index := range records {
		records[index] = &kgo.Record{Topic: topic, Partition: int32(index)}
	}
	return client.ProduceSync(ctx, records...).FirstErr()
}

func readToEnds(ctx context.Context, client *kgo.Client, read checklist) error {
	for ended := 0; ended < partitions; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("reading back: %w", err)
		}
		for record := range fetches.RecordsAll() {
			if record.Value == nil {
				ended++
			} else if err := read.tick(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// verify fails unless read_committed sees each committed record once, and nothing else.
func verify(ctx context.Context, p plan, producers []*producer) error {
	client, err := kgo.NewClient(p.broker, kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ConsumeTopics(p.topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer client.Close()
	if err := endPartitions(ctx, client, p.topic); err != nil {
		return fmt.Errorf("marking the ends: %w", err)
	}
	read := make(checklist, len(producers))
	for index, each := range producers {
		read[index] = make([]bool, each.committed)
	}
	if err := readToEnds(ctx, client, read); err != nil {
		return err
	}
	for index, serials := range read {
		if missing := slices.Index(serials, false); missing >= 0 {
			return fmt.Errorf("read_committed misses record %d of producer %d", missing, index)
		}
	}
	return nil
}
