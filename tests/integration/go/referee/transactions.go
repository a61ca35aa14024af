package main

import (
	"math"
	"regexp"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A transactor is a producer with a transactional id.
type transactor struct {
	producer
	name string
}

// An office is two transactors at work, in one generation of the protocol. In the second, partitions join a
// transaction by being written to, and each end raises the epoch.
type office struct {
	*library
	offsets ledger
	second  bool
	staff   []*transactor
}

func newOffice(p *play, second bool) *office {
	topics := []topic{p.createTopic("a", 2)}
	o := &office{&library{p, topics, true}, ledger{p, []string{p.name + "g"}, topics}, second, nil}
	for _, name := range []string{"x", "y"} {
		t := &transactor{name: p.name + name}
		t.become(-1, -1)
		o.start(t, &kmsg.InitProducerIDRequest{
			TransactionalID: &t.name, TransactionTimeoutMillis: longTimeout, ProducerID: -1, ProducerEpoch: -1,
		})
		o.staff = append(o.staff, t)
	}
	return o
}

// versionOf keeps to the office's generation, of which the second begins at that version.
func (o *office) versionOf(api kmsg.Key, secondFrom int16) int16 {
	if o.second {
		return o.version(api, secondFrom, math.MaxInt16)
	}
	return o.version(api, 0, secondFrom-1)
}

// pose returns the transactor, or now and then a copy with a single thing wrong.
func (o *office) pose(t *transactor) transactor {
	posed := *t
	if o.oneIn(8) {
		pick(o.play,
			func() { posed.epoch = max(0, posed.epoch-1) },
			func() { posed.epoch++ },
			func() { posed.id = inventedProducer },
			func() { posed.name = o.name + "missing" },
		)()
	}
	return posed
}

func (o *office) start(t *transactor, request *kmsg.InitProducerIDRequest) {
	if reply := o.call(request).(*kmsg.InitProducerIDResponse); reply.ErrorCode == 0 {
		t.become(reply.ProducerID, reply.ProducerEpoch)
	}
}

func (o *office) restart() {
	t := pick(o.play, o.staff...)
	posed := pick(o.play, o.pose(t), transactor{producer: producer{id: -1, epoch: -1}})
	if posed.id == t.id && posed.epoch != t.epoch && o.stateOf(t) == "Ongoing" {
		return // See tellZombie.
	}
	o.start(t, &kmsg.InitProducerIDRequest{
		TransactionalID:          mostly(o.play, &t.name, new("")),
		TransactionTimeoutMillis: mostly[int32](o.play, longTimeout, 0, -1, 900_000, 900_001),
		ProducerID:               posed.id, ProducerEpoch: posed.epoch,
	})
}

func (o *office) add(t transactor, chosen []selection) {
	type added = kmsg.AddPartitionsToTxnRequestTopic
	o.callAt(o.version(kmsg.AddPartitionsToTxn, 0, 3), &kmsg.AddPartitionsToTxnRequest{
		TransactionalID: t.name, ProducerID: t.id, ProducerEpoch: t.epoch,
		Topics: each(chosen, func(s selection) added { return added{Topic: s.name, Partitions: s.indexes} }),
	})
}

func (o *office) addPartitions() { o.add(o.pose(pick(o.play, o.staff...)), o.choose(o.topics...)) }

// verify uses the form of AddPartitionsToTxn that is meant for brokers.
func (o *office) verify() {
	type added = kmsg.AddPartitionsToTxnRequestTransactionTopic
	t := o.pose(pick(o.play, o.staff...))
	o.callFrom(4, &kmsg.AddPartitionsToTxnRequest{Transactions: []kmsg.AddPartitionsToTxnRequestTransaction{{
		TransactionalID: t.name, ProducerID: t.id, ProducerEpoch: t.epoch, VerifyOnly: !o.oneIn(3),
		Topics: each(o.choose(o.topics...), func(s selection) added {
			return added{Topic: s.name, Partitions: s.indexes}
		}),
	}}})
}

func (o *office) write() {
	t, to, b := pick(o.play, o.staff...), o.anyPlace(o.topics...), o.anyBatch()
	if !o.second && !o.oneIn(6) {
		o.add(*t, []selection{{to.topic, []int32{to.index}}})
	}
	posed := o.pose(t)
	posed.name = t.name // See tellWrongName.
	posed.stamp(b, to)
	b.Header.Attributes = pick[int16](o.play, transactionalBit, transactionalBit|1)
	if o.second || t.next[to] > 0 { // Otherwise Kafka's answer depends on which batches it has refused before.
		b.Header.FirstSequence += mostly[int32](o.play, 0, 1)
	}
	send := func() bool {
		request := produceRequest(to, b.encode())
		request.TransactionID = mostly(o.play, &t.name, &t.name, nil)
		return stored(o.callAt(o.versionOf(kmsg.Produce, 12), request))
	}
	if !send() || posed.id != t.id || posed.epoch != t.epoch {
		return
	}
	t.wrote(b, to)
	if o.oneIn(8) {
		send()
	} else if o.oneIn(8) {
		t.stamp(b, to)
		b.Header.Attributes &^= transactionalBit
		send()
	}
}

func (o *office) commitOffsets() { o.commitOffsetsAs(o.bend(outsider(o.offsets.groups[0]))) }

func (o *office) commitOffsetsAs(by claim) {
	type committed = kmsg.TxnOffsetCommitRequestTopicPartition
	t := pick(o.play, o.staff...)
	if posed := o.pose(t); !o.second && !o.oneIn(6) {
		o.call(&kmsg.AddOffsetsToTxnRequest{
			TransactionalID: posed.name, ProducerID: posed.id, ProducerEpoch: posed.epoch, Group: by.group,
		})
	}
	topics := each(o.choose(o.topics...), func(s selection) kmsg.TxnOffsetCommitRequestTopic {
		partitions := each(s.indexes, func(index int32) committed {
			return committed{
				Partition: index, Offset: o.anyOffset(), LeaderEpoch: o.anyLeaderEpoch(),
				Metadata: o.anyMetadata(s, index),
			}
		})
		return kmsg.TxnOffsetCommitRequestTopic{Topic: s.name, TopicID: s.id, Partitions: partitions}
	})
	posed := o.pose(t)
	o.callAt(o.versionOf(kmsg.TxnOffsetCommit, 5), &kmsg.TxnOffsetCommitRequest{
		TransactionalID: t.name, ProducerID: posed.id, ProducerEpoch: posed.epoch, Topics: topics,
		Group: by.group, Generation: by.generation, MemberID: by.member, InstanceID: by.instance,
	})
}

func (o *office) end() {
	t := pick(o.play, o.staff...)
	posed, version := o.pose(t), o.versionOf(kmsg.EndTxn, 5)
	for range mostly(o.play, 1, 2) {
		reply := o.callAt(version, &kmsg.EndTxnRequest{
			TransactionalID: posed.name, ProducerID: posed.id, ProducerEpoch: posed.epoch, Commit: o.oneIn(2),
		}).(*kmsg.EndTxnResponse)
		if reply.ErrorCode == 0 && o.second {
			t.become(reply.ProducerID, reply.ProducerEpoch)
		}
	}
}

func (o *office) describe() {
	o.call(&kmsg.DescribeTransactionsRequest{TransactionalIDs: some(o.play, 2, func() string {
		return mostly(o.play, pick(o.play, o.staff...).name, o.name+"missing", "")
	})})
}

func (o *office) stateOf(t *transactor) (state string) {
	request := &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{t.name}}
	for _, described := range o.call(request).(*kmsg.DescribeTransactionsResponse).TransactionStates {
		state = described.State
	}
	return state
}

func (o *office) list() {
	states := subset(o.play, "Empty", "Ongoing", "CompleteCommit", "CompleteAbort", "Dead", "ongoing")
	pattern := regexp.QuoteMeta(o.name) + pick(o.play, "x", ".*", "", "(")
	o.call(&kmsg.ListTransactionsRequest{
		StateFilters:           pick(o.play, nil, states),
		ProducerIDFilters:      subset(o.play, o.staff[0].id, inventedProducer),
		DurationFilterMillis:   mostly[int64](o.play, -1, 3_600_000),
		TransactionalIDPattern: pick(o.play, nil, new(""), &pattern),
	})
}
