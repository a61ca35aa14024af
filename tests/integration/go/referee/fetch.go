package main

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	fetchedTopic     = kmsg.FetchRequestTopic
	fetchedPartition = kmsg.FetchRequestTopicPartition
)

const plenty = 1 << 20

// Two of the times that have a meaning of their own in ListOffsets.
const latest, newest = -1, -3

func (p *play) anyOffset() int64 { return mostly(p, p.random.Int64N(1+p.random.Int64N(30)), -1, 9999) }

func (p *play) anyLeaderEpoch() int32 { return mostly(p, pick[int32](p, -1, 0), 1, -2) }

func fetchRequest(topics []fetchedTopic) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.Topics, request.MaxBytes = topics, plenty
	return request
}

func fetchFrom(index int32, offset int64) fetchedPartition {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = index, offset, plenty
	return partition
}

func (l *library) fetch() {
	request := fetchRequest(each(l.choose(l.topics...), func(s selection) fetchedTopic {
		partitions := each(s.indexes, func(index int32) fetchedPartition {
			partition := fetchFrom(index, l.anyOffset())
			partition.CurrentLeaderEpoch = l.anyLeaderEpoch()
			// Only in the first topic are the sizes of batches sure not to depend on the broker's compressor.
			if s.topic == l.topics[0] {
				partition.PartitionMaxBytes = pick[int32](l.play, plenty, plenty, 500, 200, 1, 0)
			}
			return partition
		})
		return fetchedTopic{Topic: s.name, TopicID: s.id, Partitions: partitions}
	}))
	request.IsolationLevel = pick[int8](l.play, 0, 1)
	request.MaxBytes = mostly[int32](l.play, plenty, 1, 0)
	request.MinBytes, request.MaxWaitMillis = pick[int32](l.play, 0, 1), mostly[int32](l.play, 0, 5, -1)
	l.call(request)
}

func (l *library) listOffsets() {
	type wanted = kmsg.ListOffsetsRequestTopicPartition
	topics := each(l.choose(l.topics...), func(s selection) kmsg.ListOffsetsRequestTopic {
		indexes := mostly(l.play, s.indexes, append(s.indexes, s.indexes[0]))
		partitions := each(indexes, func(index int32) wanted {
			time := pick(l.play, l.recordTime(), l.recordTime(), -1, -2, pick[int64](l.play, 0, -3, -4, -5, -6, -7))
			if time == newest && l.newestIsMoot {
				time = latest
			}
			return wanted{Partition: index, CurrentLeaderEpoch: l.anyLeaderEpoch(), Timestamp: time}
		})
		return kmsg.ListOffsetsRequestTopic{Topic: s.name, Partitions: partitions}
	})
	l.call(&kmsg.ListOffsetsRequest{
		ReplicaID: -1, IsolationLevel: pick[int8](l.play, 0, 1), Topics: topics, TimeoutMillis: timeout,
	})
}

func (l *library) findEpochEnds() {
	type wanted = kmsg.OffsetForLeaderEpochRequestTopicPartition
	topics := each(l.choose(l.topics...), func(s selection) kmsg.OffsetForLeaderEpochRequestTopic {
		partitions := each(s.indexes, func(index int32) wanted {
			epoch := pick[int32](l.play, 0, 0, 1, -1)
			return wanted{Partition: index, CurrentLeaderEpoch: l.anyLeaderEpoch(), LeaderEpoch: epoch}
		})
		return kmsg.OffsetForLeaderEpochRequestTopic{Topic: s.name, Partitions: partitions}
	})
	l.call(&kmsg.OffsetForLeaderEpochRequest{ReplicaID: -1, Topics: topics})
}

func (l *library) deleteRecords() {
	type cut = kmsg.DeleteRecordsRequestTopicPartition
	topics := each(l.choose(l.topics...), func(s selection) kmsg.DeleteRecordsRequestTopic {
		partitions := each(s.indexes, func(index int32) cut {
			return cut{Partition: index, Offset: mostly(l.play, l.random.Int64N(6), -1, -2, 9999, 9999)}
		})
		return kmsg.DeleteRecordsRequestTopic{Topic: s.name, Partitions: partitions}
	})
	l.newestIsMoot = true
	l.call(&kmsg.DeleteRecordsRequest{Topics: topics, TimeoutMillis: timeout})
}

func (p *play) listOffset(at place, time int64) *kmsg.ListOffsetsResponse {
	partitions := []kmsg.ListOffsetsRequestTopicPartition{
		{Partition: at.index, CurrentLeaderEpoch: -1, Timestamp: time},
	}
	return p.callFrom(7, &kmsg.ListOffsetsRequest{
		ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{{Topic: at.name, Partitions: partitions}},
	}).(*kmsg.ListOffsetsResponse)
}

// tellDeletedNewest deletes the record with the latest time, and then asks for the record with the latest time.
func tellDeletedNewest(p *play) {
	at := place{p.createTopic("a", 1), 0}
	first, second := p.anyBatch(), p.anyBatch()
	first.Header.FirstTimestamp += 1000
	p.callFrom(7, produceRequest(at, first.encode()))
	p.callFrom(7, produceRequest(at, second.encode()))
	p.call(&kmsg.DeleteRecordsRequest{TimeoutMillis: timeout, Topics: []kmsg.DeleteRecordsRequestTopic{{
		Topic: at.name, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: int64(len(first.Records))}},
	}}})
	p.listOffset(at, newest)
}

// gather joins the entries of each topic, since a broker starts a new one whenever its order changes topic.
func gather(entries []kmsg.FetchResponseTopic) (topics []kmsg.FetchResponseTopic) {
	for _, entry := range entries {
		for _, partition := range entry.Partitions {
			markNeedless(partition)
		}
		at := slices.IndexFunc(topics, func(t kmsg.FetchResponseTopic) bool {
			return t.Topic == entry.Topic && t.TopicID == entry.TopicID
		})
		if at < 0 {
			topics = append(topics, entry)
		} else {
			topics[at].Partitions = append(topics[at].Partitions, entry.Partitions...)
		}
	}
	return topics
}

// needless replaces the first offset of an aborted transaction that begins after all the records sent with it.
const needless = -7

func markNeedless(partition kmsg.FetchResponseTopicPartition) {
	end := int64(0)
	for _, b := range readBatches(partition.RecordBatches) {
		end = max(end, b.Header.FirstOffset+int64(b.Header.NumRecords))
	}
	for index, aborted := range partition.AbortedTransactions {
		if aborted.FirstOffset >= end {
			partition.AbortedTransactions[index].FirstOffset = needless
		}
	}
}
