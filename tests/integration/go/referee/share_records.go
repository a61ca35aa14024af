package main

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	sharedAck       = kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch
	sharedPartition = kmsg.ShareFetchRequestTopicPartition
	sharedTopic     = kmsg.ShareFetchRequestTopic
)

const gap, accept, release, reject, renew = 0, 1, 2, 3, 4

// tellShareRecords hands no record out a third time, from which on Kafka gives fewer than were asked for.
func tellShareRecords(p *play) {
	g := newShareGroup(p, "a", "b")
	for _, m := range g.members {
		g.join(m)
	}
	w := &workshop{shareGroup: g, tries: map[int64]int16{}}
	w.write()
	w.send(g.members[0], w.fetchRequest(g.members[0]))
	p.wander(60, w.write, w.fetch, w.fetch, w.fetch, w.acknowledge, w.acknowledge, w.acknowledge, w.misuse)
}

// A workshop is a share group at work.
type workshop struct {
	*shareGroup
	tries map[int64]int16
	ready int // How many records a fetch could acquire.
}

func (w *workshop) write() {
	b := w.anyBatch()
	w.callFrom(7, produceRequest(place{w.topic, 0}, b.encode()))
	w.ready += len(b.Records)
}

// fetchRequest waits only for what must come, since Kafka may not find it at the first look.
func (w *workshop) fetchRequest(m *sharer, acks ...sharedAck) *kmsg.ShareFetchRequest {
	request := &kmsg.ShareFetchRequest{
		GroupID: &w.id, MemberID: &m.id, ShareSessionEpoch: m.session,
		MaxWaitMillis: 1, MinBytes: 1, MaxBytes: 1 << 20, MaxRecords: 500, BatchSize: 500,
		Topics: []sharedTopic{{TopicID: w.topic.id, Partitions: []sharedPartition{{AcknowledgementBatches: acks}}}},
	}
	if w.ready > 0 {
		request.MaxWaitMillis = 5_000
	}
	return request
}

func (w *workshop) send(m *sharer, request *kmsg.ShareFetchRequest) {
	reply := w.call(request).(*kmsg.ShareFetchResponse)
	if reply.ErrorCode != 0 {
		return
	}
	m.session = request.ShareSessionEpoch + 1
	for _, t := range reply.Topics {
		for _, partition := range t.Partitions {
			for _, got := range partition.AcquiredRecords {
				for offset := got.FirstOffset; offset <= got.LastOffset; offset++ {
					m.held, w.tries[offset] = append(m.held, offset), got.DeliveryCount
					w.ready--
				}
			}
		}
	}
	slices.Sort(m.held)
}

func (w *workshop) fetch() {
	m := pick(w.play, w.members...)
	var acks []sharedAck
	if m.session > 0 && w.oneIn(2) {
		acks = w.finish(m, accept, reject, gap) // Kafka may fetch before it has taken a release back.
	}
	request := w.fetchRequest(m, acks...)
	if w.oneIn(3) {
		request.MaxRecords, request.ShareAcquireMode = 1+w.random.Int32N(3), pick[int8](w.play, 0, 1)
	}
	w.send(m, request)
}

// finish gives some of the member's records one of the verdicts each.
func (w *workshop) finish(m *sharer, verdicts ...int8) (acks []sharedAck) {
	for _, offset := range subset(w.play, m.held...) {
		verdict := pick(w.play, verdicts...)
		if verdict == release && w.tries[offset] > 1 {
			verdict = accept
		}
		if last := len(acks) - 1; last >= 0 && acks[last].LastOffset+1 == offset && w.oneIn(2) {
			acks[last].LastOffset, acks[last].AcknowledgeTypes = offset, append(acks[last].AcknowledgeTypes, verdict)
		} else {
			acks = append(acks, sharedAck{FirstOffset: offset, LastOffset: offset, AcknowledgeTypes: []int8{verdict}})
		}
		if verdict == release {
			w.ready++
		}
		if verdict != renew {
			m.held = slices.DeleteFunc(m.held, func(held int64) bool { return held == offset })
		}
	}
	return acks
}

func (w *workshop) acknowledgeRequest(m *sharer, acks ...sharedAck) *kmsg.ShareAcknowledgeRequest {
	type ack = kmsg.ShareAcknowledgeRequestTopicPartitionAcknowledgementBatch
	partitions := []kmsg.ShareAcknowledgeRequestTopicPartition{
		{AcknowledgementBatches: each(acks, func(given sharedAck) ack { return ack(given) })},
	}
	return &kmsg.ShareAcknowledgeRequest{
		GroupID: &w.id, MemberID: &m.id, ShareSessionEpoch: m.session,
		Topics: []kmsg.ShareAcknowledgeRequestTopic{{TopicID: w.topic.id, Partitions: partitions}},
	}
}

func (w *workshop) tell(m *sharer, oldest int16, request *kmsg.ShareAcknowledgeRequest) {
	if w.callFrom(oldest, request).(*kmsg.ShareAcknowledgeResponse).ErrorCode == 0 {
		m.session++
	}
}

func (w *workshop) acknowledge() {
	m := pick(w.play, w.members...)
	if w.oneIn(4) {
		request := w.acknowledgeRequest(m, w.finish(m, accept, renew)...)
		request.IsRenewAck = true
		w.tell(m, 2, request)
		return
	}
	w.tell(m, 1, w.acknowledgeRequest(m, w.finish(m, accept, accept, release, release, reject, gap)...))
}

// misuse sends a request that must change no record.
func (w *workshop) misuse() {
	m, other := w.members[0], w.members[1]
	bad := []sharedAck{
		{FirstOffset: 1, LastOffset: 0, AcknowledgeTypes: []int8{accept}},
		{FirstOffset: 0, LastOffset: 2, AcknowledgeTypes: []int8{accept, accept}},
		{AcknowledgeTypes: []int8{pick[int8](w.play, -1, renew, 5)}},
		{FirstOffset: 1000, LastOffset: 1000, AcknowledgeTypes: []int8{accept}},
		{},
	}
	if len(other.held) > 0 {
		bad = append(bad, sharedAck{FirstOffset: other.held[0], LastOffset: other.held[0], AcknowledgeTypes: []int8{accept}})
	}
	fetch, ack := w.fetchRequest(m), w.acknowledgeRequest(m, pick(w.play, bad...))
	pick(w.play,
		func() { w.tell(m, 1, ack) },
		func() { w.tell(m, 1, ack) },
		func() { ack.ShareSessionEpoch = pick(w.play, 0, m.session+1); w.tell(m, 1, ack) },
		func() { ack.MemberID = pick(w.play, nil, new(""), new("no.body")); w.tell(m, 1, ack) },
		func() { ack.Topics[0].TopicID = w.missingTopic().id; w.tell(m, 1, ack) },
		func() { ack.Topics[0].Partitions[0].Partition = 7; w.tell(m, 1, ack) },
		func() { fetch.ShareSessionEpoch++; w.send(m, fetch) },
		func() { fetch.GroupID = nil; w.send(m, fetch) },
		func() { fetch.IsRenewAck = true; w.callAt(2, fetch) },
	)()
}
