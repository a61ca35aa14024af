package main

import (
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	producedTopic     = kmsg.ProduceRequestTopic
	producedPartition = kmsg.ProduceRequestTopicPartition
)

// A place is one partition.
type place struct {
	topic
	index int32
}

func (p *play) anyPlace(topics ...topic) place {
	t := pick(p, topics...)
	return place{t, p.random.Int32N(t.partitions)}
}

func produceRequest(to place, records []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Acks: -1, TimeoutMillis: timeout, Topics: []producedTopic{{
		Topic: to.name, TopicID: to.id, Partitions: []producedPartition{{Partition: to.index, Records: records}},
	}}}
}

func stored(reply kmsg.Response) bool {
	topics := reply.(*kmsg.ProduceResponse).Topics
	return len(topics) == 1 && topics[0].Partitions[0].ErrorCode == 0
}

// A library is topics that are written and read.
type library struct {
	*play
	topics []topic
	// Whether the record with the latest time may have been deleted (see tellDeletedNewest), or may be one of
	// several that the broker stamped within a millisecond.
	newestIsMoot bool
}

func tellLog(p *play) {
	special := pick(p,
		setting{"cleanup.policy", new(pick(p, "compact", "compact,delete"))},
		setting{"compression.type", new(pick(p, "uncompressed", "gzip", "snappy", "lz4", "zstd"))},
		setting{"message.timestamp.type", new("LogAppendTime")},
		setting{"message.timestamp.before.max.ms", new("3600000")},
		setting{"max.message.bytes", new("2000")},
		setting{"min.insync.replicas", new("2")},
	)
	l := &library{play: p, topics: []topic{p.createTopic("plain", 2), p.createTopic("special", 1, special)}}
	l.newestIsMoot = special.key == "message.timestamp.type"
	steps := []func(){
		l.produce, l.produce, l.produceOddly, l.produceOddly, l.fetch, l.fetch, l.listOffsets, l.listOffsets,
	}
	p.wander(70, append(steps, l.findEpochEnds, l.forgeStamp)...)
	steps = append(steps, l.findEpochEnds, l.deleteRecords)
	p.wander(50, steps...)
	p.deleteTopic(l.topics[0])
	p.wander(15, steps...)
}

func (l *library) produce() {
	topics := each(l.choose(l.topics...), func(s selection) producedTopic {
		partitions := each(s.indexes, func(index int32) producedPartition {
			return producedPartition{Partition: index, Records: l.anyBatch().encode()}
		})
		return producedTopic{Topic: s.name, TopicID: s.id, Partitions: partitions}
	})
	acks := mostly(l.play, pick[int16](l.play, -1, 1), 0, 0, 2, -2)
	l.call(&kmsg.ProduceRequest{Acks: acks, TimeoutMillis: timeout, Topics: topics})
	if acks == 0 {
		l.awaitDisk()
	}
}

// awaitDisk waits for an acknowledged write, and so for all before it: Daftar shows a record once it is on disk.
func (l *library) awaitDisk() {
	l.main.must(&kmsg.OffsetCommitRequest{
		Version: 5, Group: "barrier", Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{
			Topic: l.topics[1].name, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{}},
		}},
	})
}

func (l *library) writePlainly() {
	l.callFrom(7, produceRequest(l.anyPlace(l.topics...), l.anyBatch().encode()))
}

func (l *library) produceOddly() {
	b := l.anyBatch()
	records := pick(l.play, damages...)(b.encode())
	if !l.oneIn(3) {
		pick(l.play, oddities...)(b)
		records = b.encode()
	}
	l.occasion = "oddity"
	l.callFrom(7, produceRequest(l.anyPlace(l.topics...), records))
}

// forgeStamp claims that a broker has set the batch's time. It spares the topic that may be recompressed, where
// Kafka would give that time to every record.
func (l *library) forgeStamp() {
	b := l.anyBatch()
	b.Header.Attributes |= logAppendTimeBit
	b.Header.MaxTimestamp = pick(l.play, b.Header.MaxTimestamp, -1)
	l.callFrom(7, produceRequest(l.anyPlace(l.topics[0]), b.encode()))
}

func tellBadDeltas(p *play) {
	to := place{p.createTopic("a", 1), 0}
	for _, codec := range []int16{1, 0} {
		b := p.anyBatch()
		b.Header.Attributes, b.Records[0].OffsetDelta = codec, 9
		p.call(produceRequest(to, b.encode()))
	}
}

// A producer numbers its batches.
type producer struct {
	id    int64
	epoch int16
	next  map[place]int32
}

func (w *producer) become(id int64, epoch int16) {
	if w.next == nil || id != w.id || epoch != w.epoch {
		*w = producer{id, epoch, map[place]int32{}}
	}
}

func (w *producer) stamp(b *batch, to place) {
	b.Header.ProducerID, b.Header.ProducerEpoch, b.Header.FirstSequence = w.id, w.epoch, w.next[to]
}

func (w *producer) wrote(b *batch, to place) {
	w.next[to] = (b.Header.FirstSequence + b.Header.NumRecords) & math.MaxInt32
}

func (p *play) newProducer() *producer {
	request := &kmsg.InitProducerIDRequest{TransactionTimeoutMillis: -1, ProducerID: -1, ProducerEpoch: -1}
	reply := p.call(request).(*kmsg.InitProducerIDResponse)
	w := &producer{}
	w.become(reply.ProducerID, reply.ProducerEpoch)
	return w
}

func tellIdempotence(p *play) {
	l := &library{play: p, topics: []topic{p.createTopic("a", 2)}}
	producers := []*producer{p.newProducer(), p.newProducer()}
	var sent []*kmsg.ProduceRequest
	write := func() {
		w, to, b := pick(p, producers...), p.anyPlace(l.topics...), p.anyBatch()
		if p.oneIn(15) {
			w.become(w.id, w.epoch+1)
		}
		w.stamp(b, to)
		b.Header.FirstSequence = mostly(p, w.next[to], w.next[to]+1, 0, math.MaxInt32-1, -1)
		b.Header.ProducerEpoch = mostly(p, w.epoch, max(0, w.epoch-1))
		sent = append(sent, produceRequest(to, b.encode()))
		if stored(p.callFrom(7, sent[len(sent)-1])) {
			w.wrote(b, to)
		}
	}
	repeat := func() { p.callFrom(7, new(*pick(p, sent[max(0, len(sent)-25):]...))) }
	renew := func() {
		w := pick(p, producers...)
		p.call(&kmsg.InitProducerIDRequest{ProducerID: mostly(p, w.id, -1), ProducerEpoch: mostly(p, w.epoch, -1)})
	}
	write()
	p.wander(120, write, write, write, write, write, repeat, repeat, renew, l.describeProducers, l.fetch,
		l.deleteRecords)
}

func (l *library) describeProducers() {
	l.call(&kmsg.DescribeProducersRequest{
		Topics: each(l.choose(l.topics...), func(s selection) kmsg.DescribeProducersRequestTopic {
			return kmsg.DescribeProducersRequestTopic{Topic: s.name, Partitions: s.indexes}
		}),
	})
}
