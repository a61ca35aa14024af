package main

import "github.com/twmb/franz-go/pkg/kmsg"

type sharer struct {
	id      string
	epoch   int32
	session int32
	held    []int64 // Ascending.
}

// A shareGroup reads a topic of one partition, which every member is therefore assigned.
type shareGroup struct {
	ledger
	id      string
	topic   topic
	members []*sharer
}

func newShareGroup(p *play, names ...string) *shareGroup {
	t, id := p.createTopic("a", 1), p.name+"g"
	configs := configurable{play: p, kind: kmsg.ConfigResourceTypeGroupConfig}
	configs.amendOne(id, "share.auto.offset.reset", "earliest")
	configs.amendOne(id, "share.record.lock.duration.ms", "60000")
	members := each(names, func(name string) *sharer { return &sharer{id: "member." + name} })
	return &shareGroup{ledger{p, []string{id}, []topic{t}}, id, t, members}
}

func (g *shareGroup) heartbeat(m *sharer) *kmsg.ShareGroupHeartbeatRequest {
	return &kmsg.ShareGroupHeartbeatRequest{
		Version: 1, GroupID: g.id, MemberID: m.id, MemberEpoch: m.epoch, SubscribedTopicNames: []string{g.topic.name},
	}
}

// join is not compared: Kafka assigns a new group nothing until it has set up its state.
func (g *shareGroup) join(m *sharer) {
	g.note("joined", eventually(func() bool {
		reply := g.main.must(g.heartbeat(m)).(*kmsg.ShareGroupHeartbeatResponse)
		m.epoch = reply.MemberEpoch
		return reply.ErrorCode != 0 || reply.Assignment != nil && len(reply.Assignment.TopicPartitions) > 0
	}))
}

func (g *shareGroup) send(m *sharer, request *kmsg.ShareGroupHeartbeatRequest) {
	if reply := g.call(request).(*kmsg.ShareGroupHeartbeatResponse); reply.ErrorCode == 0 {
		m.epoch = max(0, reply.MemberEpoch)
	}
}

func (g *shareGroup) leave(m *sharer) {
	g.send(m, &kmsg.ShareGroupHeartbeatRequest{GroupID: g.id, MemberID: m.id, MemberEpoch: leaving})
}

func tellShareMembers(p *play) {
	g := newShareGroup(p, "a", "b", "c")
	g.describe()
	g.moveTo(g.id, selection{g.topic, []int32{0}}) // So that Kafka spends no epoch on setting up its state.
	commit := func() { g.commit(p.bend(outsider(g.id))) }
	leave := func() { g.leave(pick(p, g.members...)) }
	p.wander(70, g.beat, g.beat, g.beat, g.beatBadly, g.beatBadly, leave, g.describe, g.inspect, g.list, commit,
		g.fetchOffsets, g.deleteOffsets, g.intrude)
	for _, m := range g.members {
		g.deleteGroups()
		g.leave(m)
	}
	p.wander(6, g.deleteGroups, g.describe, g.list)
}

func (g *shareGroup) beat() {
	m := pick(g.play, g.members...)
	request := g.heartbeat(m)
	if m.epoch > 0 && g.oneIn(2) {
		request.SubscribedTopicNames = nil
	}
	request.RackID = mostly(g.play, nil, new("rack"))
	g.send(m, request)
}

func (g *shareGroup) beatBadly() {
	m := pick(g.play, g.members...)
	request := g.heartbeat(m)
	pick(g.play,
		func() { request.GroupID = pick(g.play, "", " ") },
		func() { request.GroupID, request.MemberEpoch = g.name+"missing", pick[int32](g.play, 1, leaving) },
		func() { request.MemberID = pick(g.play, "", "an.id.of.more.than.thirty-six.characters") },
		func() { request.MemberID, request.MemberEpoch = "no.body", pick[int32](g.play, 1, leaving) },
		func() { request.MemberEpoch = pick(g.play, m.epoch+100, 0, leavingForAWhile) },
		func() { request.RackID = new("") },
		func() { request.MemberEpoch, request.SubscribedTopicNames = 0, pick(g.play, nil, []string{}) },
	)()
	g.send(m, request)
}

// intrude has another kind of member try the group's id.
func (g *shareGroup) intrude() {
	who := claim{group: g.id, member: "member.a"}
	classic := newClassicGroup(g.ledger)
	join := classic.joinRequest(&classicMember{claim: claim{group: g.id}, protocols: classic.anyProtocols()})
	pick(g.play,
		func() { g.call(fullBeat(&consumer{claim: who, subscribed: []string{g.topic.name}})) },
		func() { g.callAt(join.Version, join) },
		func() { classic.heartbeat(who) },
	)()
}

func (g *shareGroup) describe() {
	g.call(&kmsg.ShareGroupDescribeRequest{
		GroupIDs: []string{g.anyGroup()}, IncludeAuthorizedOperations: g.oneIn(2),
	})
}

func (g *shareGroup) list() {
	g.call(&kmsg.ListGroupsRequest{
		StatesFilter: subset(g.play, "Empty", "stable"), TypesFilter: subset(g.play, "Share", "consumer"),
	})
}
