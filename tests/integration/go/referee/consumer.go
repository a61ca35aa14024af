package main

import (
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	ownedTopic    = kmsg.ConsumerGroupHeartbeatRequestTopic
	assignedTopic = kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic
)

const (
	leaving          = -1
	leavingForAWhile = -2
)

type consumer struct {
	claim
	subscribed []string
	given      []ownedTopic // What it was last told to own.
}

// A consumerGroup is a KIP-848 group. It asks for the range assignor, whose every choice is specified.
type consumerGroup struct {
	ledger
	members []*consumer
}

func newConsumerGroup(l ledger, names ...string) *consumerGroup {
	g := &consumerGroup{ledger: l}
	for _, name := range names {
		g.members = append(g.members, &consumer{
			claim: claim{group: l.groups[0], member: "member." + name}, subscribed: g.anySubscription(),
		})
	}
	return g
}

func tellConsumer(p *play) {
	l := ledger{p, []string{p.name + "g"}, []topic{p.createTopic("a", 4), p.createTopic("b", 3)}}
	g := newConsumerGroup(l, "a", "b", "c")
	if p.oneIn(2) {
		pick(p, g.members...).instance = new("static.1")
	}
	commit := func() { g.commit(p.bend(pick(p, g.members...).claim)) }
	fetch := func() { g.fetchOffsetsAs(p.bend(pick(p, g.members...).claim)) }
	steps := []func(){
		g.beat, g.beat, g.beat, g.beat, g.beat, g.beat, g.beat, g.beatBadly, g.beatBadly, g.resubscribe, g.leave,
		commit, commit, fetch, g.inspect, g.describe, g.deleteOffsets, g.impersonate,
	}
	p.wander(80, steps...)
	pick(p, func() { p.deleteTopic(l.topics[1]) }, func() {
		grown := []kmsg.CreatePartitionsRequestTopic{{Topic: l.topics[0].name, Count: 5}}
		p.call(&kmsg.CreatePartitionsRequest{Topics: grown, TimeoutMillis: timeout})
	})()
	p.awaitTopicNews()
	for _, m := range g.members { // Kafka would fold the topic's change and a leave into one epoch.
		g.send(m, 1, fullBeat(m))
	}
	p.wander(40, append(steps, g.deleteGroups)...)
}

// awaitTopicNews returns once every group has heard of the topics' changes so far. Both brokers tell them in the
// background, in order, so it makes one more topic and waits for another group to hear of that.
func (p *play) awaitTopicNews() {
	witness := &consumer{claim: claim{group: "__" + p.name, member: "witness"}, subscribed: []string{p.name + "news"}}
	hasHeard := func() bool {
		witness.hear(p.main.must(fullBeat(witness)))
		return witness.share() > 0
	}
	hasHeard()
	p.createTopic("news", 1)
	p.note("heard", eventually(hasHeard))
}

// anySubscription is never empty: see tellIdleMember.
func (g *consumerGroup) anySubscription() []string {
	all := each(g.topics, func(t topic) string { return t.name })
	return pick(g.play, all, all, append(subset(g.play, all...), pick(g.play, all[0], g.missingTopic().name)))
}

func (g *consumerGroup) describe() { g.call(&kmsg.ConsumerGroupDescribeRequest{Groups: g.groups}) }

// briefBeat says that nothing has changed.
func briefBeat(by claim) *kmsg.ConsumerGroupHeartbeatRequest {
	return &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: by.group, MemberID: by.member, MemberEpoch: by.generation, InstanceID: by.instance,
		RebalanceTimeoutMillis: -1,
	}
}

func fullBeat(m *consumer) *kmsg.ConsumerGroupHeartbeatRequest {
	request := briefBeat(m.claim)
	request.RebalanceTimeoutMillis, request.ServerAssignor = longTimeout, new("range")
	request.SubscribedTopicNames, request.Topics = m.subscribed, append([]ownedTopic{}, m.given...)
	return request
}

func (m *consumer) hear(response kmsg.Response) {
	switch reply := response.(*kmsg.ConsumerGroupHeartbeatResponse); {
	case reply.ErrorCode == kerr.FencedMemberEpoch.Code, reply.ErrorCode == kerr.UnknownMemberID.Code,
		reply.ErrorCode == kerr.GroupIDNotFound.Code, reply.MemberEpoch < 0:
		m.generation, m.given = 0, nil
	case reply.ErrorCode == 0:
		m.generation = reply.MemberEpoch
		if reply.Assignment != nil {
			m.given = each(reply.Assignment.Topics, func(t assignedTopic) ownedTopic {
				return ownedTopic{TopicID: t.TopicID, Partitions: t.Partitions}
			})
		}
	}
}

func (g *consumerGroup) send(m *consumer, version int16, request *kmsg.ConsumerGroupHeartbeatRequest) {
	if request.MemberEpoch == 0 && m.instance != nil {
		g.occasion = "static rejoin"
	} else if request.MemberEpoch == m.generation-1 {
		g.occasion = "previous epoch"
	}
	m.hear(g.callAt(version, request))
}

func (g *consumerGroup) beat() {
	m := pick(g.play, g.members...)
	request := fullBeat(m)
	if m.generation > 0 && !g.oneIn(4) {
		request = briefBeat(m.claim)
		request.Topics = pick(g.play, nil, fullBeat(m).Topics, fullBeat(m).Topics)
	}
	g.send(m, g.version(kmsg.ConsumerGroupHeartbeat, 0, 1), request)
}

func (g *consumerGroup) resubscribe() {
	m := pick(g.play, g.members...)
	m.subscribed = g.anySubscription()
	request := fullBeat(m)
	request.RackID = mostly(g.play, nil, new("rack"))
	g.send(m, g.version(kmsg.ConsumerGroupHeartbeat, 0, 1), request)
}

func (g *consumerGroup) leave() {
	m := pick(g.play, g.members...)
	request := briefBeat(m.claim)
	request.MemberEpoch = pick[int32](g.play, leaving, leavingForAWhile)
	reply := g.call(request).(*kmsg.ConsumerGroupHeartbeatResponse)
	m.hear(reply)
	if reply.ErrorCode == 0 && g.oneIn(2) {
		m.member += "+" // As when its process starts again.
	}
}

// impersonate tries to join with the instance id of a member that has not left.
func (g *consumerGroup) impersonate() {
	if m := pick(g.play, g.members...); m.instance != nil && m.generation > 0 {
		twin := *m
		twin.member, twin.generation, twin.given = "no.body", 0, nil
		g.call(fullBeat(&twin))
	}
}

func (g *consumerGroup) beatBadly() {
	m := pick(g.play, g.members...)
	request := fullBeat(m)
	pick(g.play,
		func() { request.Group = pick(g.play, "", " ") },
		func() { request.Group, request.MemberEpoch = g.name+"missing", 1 },
		func() { request.MemberID = "" },
		func() { request.MemberID, request.MemberEpoch = "no.body", pick[int32](g.play, 1, leaving) },
		func() { request.MemberEpoch = pick(g.play, m.generation+1, m.generation-1, 0, -3) },
		func() { request.MemberEpoch, request.Topics = 0, []ownedTopic{} },
		func() {
			request.InstanceID = pick(g.play, new(""), new("static.1"), new("no.instance"))
			request.MemberEpoch = max(1, m.generation) // Or it would join again as another kind of member.
		},
		func() { request.RackID = new("") },
		func() { request.RebalanceTimeoutMillis = -1 },
		func() { request.SubscribedTopicNames = nil },
		func() { request.SubscribedTopicRegex = new("(") },
		func() { request.ServerAssignor = new("sticky") },
		func() { request.Topics = nil },
	)()
	g.send(m, 1, request)
}

// tellIdleMember has a member that subscribes to nothing join just after another has left.
func tellIdleMember(p *play) {
	l := ledger{p, []string{p.name + "g"}, []topic{p.createTopic("a", 2)}}
	g := newConsumerGroup(l, "a", "b", "c")
	busy, gone, idle := g.members[0], g.members[1], g.members[2]
	busy.subscribed = []string{l.topics[0].name}
	gone.subscribed, idle.subscribed = busy.subscribed, []string{}
	g.send(busy, 1, fullBeat(busy))
	g.send(gone, 1, fullBeat(gone))
	gone.generation = leaving
	g.send(gone, 1, briefBeat(gone.claim))
	g.send(idle, 1, fullBeat(idle))
	g.describe()
}

// tellSettledAssignment compares only where a group comes to rest. Kafka resolves a regular expression in the
// background, and its uniform assignor deals partitions in the order of a hash table.
func tellSettledAssignment(p *play) {
	l := ledger{p, []string{p.name + "g"}, []topic{p.createTopic("a", 6), p.createTopic("ab", 6)}}
	g := newConsumerGroup(l, "a", "b", "c")
	pattern := pick(p, "a", "a.*", "(?i)AB", "a|"+regexp.QuoteMeta(p.name)+"ab")
	total := 12
	if pattern == "a" || pattern == "(?i)AB" {
		total = 6
	}
	for count := range len(g.members) {
		present := g.members[:count+1]
		p.note("settled", eventually(func() bool {
			for _, m := range present {
				request := fullBeat(m)
				request.ServerAssignor, request.SubscribedTopicNames = nil, []string{}
				request.SubscribedTopicRegex = new(regexp.QuoteMeta(p.name) + pattern)
				m.hear(p.main.must(request))
			}
			return !slices.ContainsFunc(present, func(m *consumer) bool { return m.share() != total/len(present) })
		}))
		p.note("shares", each(present, (*consumer).share))
	}
	g.deleteOffsets()
}

func (m *consumer) share() (count int) {
	for _, t := range m.given {
		count += len(t.Partitions)
	}
	return count
}

// tellProtocolChange has the two kinds of member take turns in one group, whose offsets outlast them.
func tellProtocolChange(p *play) {
	l := ledger{p, []string{p.name + "g"}, []topic{p.createTopic("a", 2)}}
	classic := newClassicGroup(l)
	for range 2 {
		m := newConsumerGroup(l, "a").members[0]
		classic.admit()
		l.commit(classic.members[0].claim)
		p.call(fullBeat(m))
		classic.dismiss()

		m.member = "" // Version 0 leaves the id to the broker.
		reply := p.callAt(0, fullBeat(m)).(*kmsg.ConsumerGroupHeartbeatResponse)
		if m.hear(reply); reply.MemberID != nil {
			m.member = *reply.MemberID
		}
		p.wander(8, l.inspect, l.fetchOffsets, func() { l.commit(m.claim) }, func() { classic.heartbeat(m.claim) })
		request := classic.joinRequest(&classicMember{claim: claim{group: m.group}, protocols: classic.anyProtocols()})
		p.callAt(request.Version, request)
		m.generation = leaving
		p.call(briefBeat(m.claim))
		p.wander(4, l.inspect, l.fetchOffsets)
	}
}
