package main

import "github.com/twmb/franz-go/pkg/kmsg"

func tellTransactions(p *play, second bool) {
	o := newOffice(p, second)
	p.wander(100, o.write, o.write, o.write, o.write, o.commitOffsets, o.commitOffsets, o.end, o.end, o.end, o.restart,
		o.addPartitions, o.verify, o.writePlainly, o.fetch, o.fetch, o.listOffsets, o.describeProducers,
		o.describe, o.describe, o.list, o.offsets.fetchOffsets,
		func() { o.offsets.commit(outsider(o.offsets.groups[0])) })
}

// tellGroupTransactions commits offsets in transactions for a member of a live group, of either kind.
func tellGroupTransactions(p *play) {
	o := newOffice(p, p.oneIn(2))
	var member *claim
	var advance func()
	if p.oneIn(2) {
		g := newClassicGroup(o.offsets)
		g.admit()
		member, advance = &g.members[0].claim, g.resubscribe
	} else {
		g := newConsumerGroup(o.offsets, "a")
		g.beat()
		member, advance = &g.members[0].claim, g.resubscribe
	}
	commit := func() { o.commitOffsetsAs(p.bend(*member)) }
	p.wander(80, commit, commit, commit, func() { o.offsets.commit(*member) }, advance, o.end, o.end, o.restart,
		o.offsets.fetchOffsets, o.offsets.fetchOffsets, o.offsets.deleteOffsets, o.describe)
}

// tellWrongName goes on with an open transaction under another transactional id.
func tellWrongName(p *play) {
	o := newOffice(p, true)
	t, to := o.staff[0], o.anyPlace(o.topics...)
	for _, name := range []string{t.name, p.name + "missing"} {
		b := p.anyBatch()
		b.Header.Attributes = transactionalBit
		t.stamp(b, to)
		request := produceRequest(to, b.encode())
		request.TransactionID = &name
		p.callFrom(12, request)
		t.wrote(b, to)
	}
}

// tellZombie has a producer that was fenced try to start again, while its successor has a transaction open.
func tellZombie(p *play) {
	o := newOffice(p, false)
	t := o.staff[0]
	request := &kmsg.InitProducerIDRequest{
		TransactionalID: &t.name, TransactionTimeoutMillis: longTimeout, ProducerID: -1, ProducerEpoch: -1,
	}
	zombie := *request
	zombie.ProducerID, zombie.ProducerEpoch = t.id, t.epoch
	o.start(t, request)
	o.add(*t, []selection{{o.topics[0], []int32{0}}})
	p.callFrom(3, &zombie)
	o.stateOf(t)
}

// tellMarkers aborts transactions behind their coordinator's back, as an admin does with one that hangs.
func tellMarkers(p *play) {
	o := newOffice(p, p.oneIn(2))
	p.wander(6, o.write)
	for range 6 {
		type marked = kmsg.WriteTxnMarkersRequestMarkerTopic
		t := o.pose(pick(p, o.staff...))
		p.call(&kmsg.WriteTxnMarkersRequest{Markers: []kmsg.WriteTxnMarkersRequestMarker{{
			ProducerID: t.id, ProducerEpoch: t.epoch, CoordinatorEpoch: mostly[int32](p, 0, -1, 1),
			Topics: each(p.choose(o.topics...), func(s selection) marked {
				return marked{Topic: s.name, Partitions: s.indexes}
			}),
		}}})
		p.wander(3, o.describeProducers, o.fetch, o.listOffsets)
	}
}
