package main

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	acquiredRange   = kmsg.ShareFetchResponseTopicPartitionAcquiredRecord
	sharedAck       = kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch
	sharedPartition = kmsg.ShareFetchRequestTopicPartition
	sharedTopic     = kmsg.ShareFetchRequestTopic
)

const gap, accept, release, reject, renew = 0, 1, 2, 3, 4

const recordLimit = 1

// tellShareRecords hands no record out a third time, from which on Kafka gives fewer than were asked for.
func tellShareRecords(p *play) {
	g := newShareGroup(p, "a", "b")
	for _, m := range g.members {
		g.join(m)
	}
	w := &workshop{shareGroup: g, tries: map[int64]int16{}}
	for _, m := range g.members {
		w.send(m, w.fetchRequest(m))
	}
	p.wander(70, w.write, w.write, w.write, w.fetch, w.acknowledge, w.acknowledge, w.acknowledge, w.misuse)
}

// A workshop is a share group at work.
type workshop struct {
	*shareGroup
	tries map[int64]int16
	ready int // How many records a fetch could acquire.
}

// write sends a batch only to an idle group, and waits for it. Daftar reads ahead in the background, and a fetch
// that finds older records does not wait for that.
func (w *workshop) write() {
	if w.ready == 0 {
		b := w.anyBatch()
		w.callFrom(7, produceRequest(place{w.topic, 0}, b.encode()))
		w.ready = len(b.Records)
	}
	w.fetch()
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
	if len(request.Topics[0].Partitions[0].AcknowledgementBatches) == 0 {
		w.occasion = "no acks"
	}
	reply := w.callFrom(request.Version, request).(*kmsg.ShareFetchResponse)
	if reply.ErrorCode != 0 {
		return
	}
	m.session = request.ShareSessionEpoch + 1
	for _, t := range reply.Topics {
		for _, partition := range t.Partitions {
			for _, got := range partition.AcquiredRecords { // One record each, by keepAcquired.
				m.held, w.tries[got.FirstOffset] = append(m.held, got.FirstOffset), got.DeliveryCount
				w.ready--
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
	if w.oneIn(2) { // How far a fetch may pass its limit in the other mode is not specified.
		request.Version, request.MaxRecords, request.ShareAcquireMode = 2, 1+w.random.Int32N(3), recordLimit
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
	if len(request.Topics[0].Partitions[0].AcknowledgementBatches) == 0 {
		w.occasion = "no acks"
	}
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
		{},
	}
	if len(other.held) > 0 {
		bad = append(bad, sharedAck{FirstOffset: other.held[0], LastOffset: other.held[0], AcknowledgeTypes: []int8{accept}})
	}
	fetch, ack := w.fetchRequest(m), w.acknowledgeRequest(m, pick(w.play, bad...))
	far := w.acknowledgeRequest(m, sharedAck{FirstOffset: 1000, LastOffset: 1000, AcknowledgeTypes: []int8{accept}})
	pick(w.play,
		func() { w.occasion = "never acquired"; w.tell(m, 1, far) },
		func() { w.tell(m, 1, ack) },
		func() { w.tell(m, 1, ack) },
		func() { ack.ShareSessionEpoch = pick(w.play, 0, m.session+1); w.tell(m, 1, ack) },
		func() { ack.MemberID = pick(w.play, nil, new(""), new("no.body")); w.tell(m, 1, ack) },
		func() { ack.Topics[0].TopicID = w.missingTopic().id; w.tell(m, 1, ack) },
		func() { far.Topics[0].Partitions[0].Partition = 7; w.tell(m, 1, far) },
		func() { fetch.ShareSessionEpoch++; w.send(m, fetch) },
		func() { fetch.GroupID = nil; w.send(m, fetch) },
		func() { fetch.IsRenewAck = true; w.callAt(2, fetch) },
	)()
}

// keepAcquired leaves of a reply what a client would deliver. Kafka sends the batches as they were written, and
// Daftar only the acquired records; and they cut the acquired ranges in different places.
func keepAcquired(reply *kmsg.ShareFetchResponse) {
	for _, t := range reply.Topics {
		for at := range t.Partitions {
			partition := &t.Partitions[at]
			var single []acquiredRange
			for _, got := range partition.AcquiredRecords {
				for offset := got.FirstOffset; offset <= got.LastOffset; offset++ {
					single = append(single, acquiredRange{FirstOffset: offset, LastOffset: offset, DeliveryCount: got.DeliveryCount})
				}
			}
			partition.AcquiredRecords, partition.Records = single, listRecords(partition.Records, single)
		}
	}
}

func listRecords(batches []byte, wanted []acquiredRange) (list []byte) {
	for _, b := range readBatches(batches) {
		for _, r := range b.Records {
			offset, time := b.Header.FirstOffset+int64(r.OffsetDelta), b.Header.FirstTimestamp+r.TimestampDelta64
			if slices.ContainsFunc(wanted, func(got acquiredRange) bool { return got.FirstOffset == offset }) {
				list = fmt.Appendln(list, offset, time, r.Key == nil, string(r.Key), r.Value == nil, len(r.Value), r.Headers)
			}
		}
	}
	return list
}
